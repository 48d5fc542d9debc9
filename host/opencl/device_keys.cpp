#include "host/opencl/device_keys.h"

#include "host/error.h"

#include <bit>

namespace clhsm::host::cl {
namespace {

constexpr std::size_t passage_size = 262144;
constexpr std::size_t least_slots = 4096;

} // namespace

KeyTable::KeyTable(cl_context context, cl_device_id device, std::size_t key_size, std::size_t slots)
    : key_size_(key_size),
      serials_(slots),
      queue_(create_queue(context, device)),
      passage_(context, queue_.get(), passage_size),
      memory_(create<Buffer>("allocate memory for keys", clCreateBuffer, context, cl_mem_flags{CL_MEM_READ_ONLY},
                             key_size * slots, nullptr)) {}

// The passage's own end waits for the queue.
KeyTable::~KeyTable() {
    if (!is_usable()) return;
    wait_for_readers();
    clear(0, slots());
}

KeyTable::Reading KeyTable::read_on(cl_command_queue queue) {
    std::unique_lock lock(mutex_);
    if (std::none_of(readers_.begin(), readers_.end(), [&](const Queue& one) { return one.get() == queue; })) {
        check(clRetainCommandQueue(queue), "keep a queue");
        readers_.push_back(Queue(queue));
    }
    return {std::move(lock), memory_.get()};
}

cl_int KeyTable::wait_for_readers() {
    cl_int result = CL_SUCCESS;
    for (const Queue& reader : std::exchange(readers_, {})) result = std::min(result, clFinish(reader.get()));
    return result;
}

cl_int KeyTable::clear(std::size_t first_slot, std::size_t count) {
    const cl_uint zero = 0;
    return clEnqueueFillBuffer(queue_.get(), memory_.get(), &zero, sizeof zero, first_slot * key_size_,
                               count * key_size_, 0, nullptr, nullptr);
}

KeyTable::Delivery KeyTable::pack(std::vector<const PacketKey*> keys) const {
    std::sort(keys.begin(), keys.end(), [](const PacketKey* a, const PacketKey* b) { return a->slot < b->slot; });
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    Delivery delivery{{}, Secret(keys.size() * key_size_)};
    for (const PacketKey* key : keys) {
        std::copy_n(key->for_kernel.begin(), key_size_, &delivery.bytes[delivery.keys.size() * key_size_]);
        delivery.keys.push_back({key->slot, key->serial});
    }
    return delivery;
}

void KeyTable::upload(const Delivery& delivery) {
    if (delivery.keys.empty()) return;
    const std::lock_guard lock(mutex_);
    // Another worker may have brought some since.
    const auto is_missing = [&](const auto& key) { return serials_[key.slot] != key.serial; };
    const auto is_needed = [&](std::size_t i) { return is_missing(delivery.keys[i]); };
    if (std::ranges::none_of(delivery.keys, is_missing)) return;
    check(wait_for_readers(), "run a chunk");
    std::uint8_t* passage = passage_.bytes().data();
    for (std::size_t begin = 0; begin < delivery.keys.size(); begin += passage_size / key_size_) {
        const std::size_t end = std::min(begin + passage_size / key_size_, delivery.keys.size());
        std::copy_n(&delivery.bytes[begin * key_size_], (end - begin) * key_size_, passage);
        cl_int result = CL_SUCCESS;
        for (std::size_t first = begin, next = begin + 1; first < end; first = next++) {
            if (!is_needed(first)) continue;
            while (next < end && is_needed(next) && delivery.keys[next].slot == delivery.keys[next - 1].slot + 1)
                next++;
            result =
                std::min(result, clEnqueueWriteBuffer(queue_.get(), memory_.get(), CL_FALSE,
                                                      delivery.keys[first].slot * key_size_, (next - first) * key_size_,
                                                      passage + (first - begin) * key_size_, 0, nullptr, nullptr));
        }
        result = std::min(result, clFinish(queue_.get()));
        wipe(passage, (end - begin) * key_size_);
        check(result, "copy keys to the device");
        for (std::size_t i = begin; i < end; i++) serials_[delivery.keys[i].slot] = delivery.keys[i].serial;
    }
}

void KeyTable::erase(std::span<const KeyRing::Place> keys) {
    const std::lock_guard lock(mutex_);
    for (const KeyRing::Place& key : keys) {
        // A later key may have the slot by now.
        if (key.slot >= slots() || serials_[key.slot] != key.serial) continue;
        serials_[key.slot] = 0;
        check(wait_for_readers(), "run a chunk");
        check(clear(key.slot, 1), "wipe a key");
    }
    check(clFinish(queue_.get()), "wipe keys");
}

std::shared_ptr<KeyTable> DeviceKeys::table(cl_context context, cl_device_id device, std::uint64_t ring,
                                            Algorithm algorithm, std::size_t slots) {
    const std::size_t key_size = facts_of(algorithm).kernel_key_size;
    if (slots * key_size / 4 > UINT32_MAX) throw DeviceError("there are more keys than a kernel can address");
    const std::lock_guard lock(mutex_);
    std::shared_ptr<KeyTable>& table = tables_[ring];
    if (!table || table->slots() < slots)
        table = std::make_shared<KeyTable>(context, device, key_size, std::bit_ceil(std::max(slots, least_slots)));
    return table;
}

void DeviceKeys::erase(std::uint64_t ring, std::span<const KeyRing::Place> keys) {
    std::unique_lock lock(mutex_);
    const auto found = tables_.find(ring);
    if (found == tables_.end()) return;
    const std::shared_ptr<KeyTable> table = found->second;
    if (keys.empty()) tables_.erase(found);
    lock.unlock();
    if (table && !keys.empty()) table->erase(keys);
}

} // namespace clhsm::host::cl
