#include "host/opencl/packet_queue.h"

#include "host/crypto/library.h"
#include "host/error.h"
#include "host/native/builds.h"

namespace clhsm::host::cl {

PacketQueue::PacketQueue(cl_context context, Programs& programs, DeviceKeys& keys, std::size_t items)
    : context_(context),
      device_(programs.device().id),
      keys_(keys),
      limits_(items),
      queue_(create_queue(context, device_)),
      launcher_(queue_.get(), programs),
      memory_(context, programs.device(), queue_.get(), limits_.device_bytes(), limits_.bytes),
      orders_(context, programs.device(), queue_.get(), 2 * items * sizeof(PacketOrder),
              2 * items * sizeof(PacketOrder)),
      chunk_(limits_, memory_.staging_for(0), memory_.staging_for(limits_.input_bytes()),
             reinterpret_cast<PacketOrder*>(orders_.staging_for(0))),
      checker_({best_instructions(), true}) {}

const PacketKey& PacketQueue::key_of(const Packet& packet, std::size_t step) const {
    return *(is_mac(chunk_.steps()[step].algorithm) ? packet.integrity_key : packet.cipher_key);
}

bool PacketQueue::submit(Job& job, const Route& route) {
    ByteView input;
    {
        const Job::Access access = job.access();
        if (!chunk_.fill(access.batch, access.supply, route.chunk_items)) return false;
        const ByteView in_place = chunk_.input_in_place();
        source_ = in_place.empty() ? nullptr : route.pinned(in_place);
        input = chunk_.arrange(source_ ? in_place : ByteView());
        for (std::size_t step = 0; step < chunk_.steps().size(); step++) {
            Ring& ring = rings_.at(step);
            ring.number = static_cast<const PacketOperation&>(*access.batch.operation)
                              .ring_for(chunk_.steps()[step].algorithm)
                              ->number();
            ring.slots = 0;
            for (const Packet& packet : chunk_.packets())
                ring.slots = std::max<std::size_t>(ring.slots, key_of(packet, step).slot + 1);
        }
    }
    peak_input_ = std::max(peak_input_, input.size());
    peak_output_ = std::max(peak_output_, chunk_.output_size());
    peak_staged_ = std::max({peak_staged_, peak_output_, source_ ? 0 : input.size()});
    is_busy_ = true;
    memory_.send(0, input);
    orders_.send(0, {orders_.staging_for(0), chunk_.steps().size() * chunk_.packets().size() * sizeof(PacketOrder)});
    bring_keys(job);
    launch(route.shape);
    start_reading();

    const Job::Access access = job.access();
    take_samples(static_cast<const PacketOperation&>(*access.batch.operation));
    return true;
}

void PacketQueue::bring_keys(Job& job) {
    for (std::size_t step = 0; step < chunk_.steps().size(); step++) {
        Ring& ring = rings_.at(step);
        ring.table = keys_.table(context_, device_, ring.number, chunk_.steps()[step].algorithm, ring.slots);
        KeyTable::Delivery delivery;
        {
            const Job::Access access = job.access();
            std::vector<const PacketKey*> missing;
            for (const Packet& packet : chunk_.packets()) {
                if (!ring.table->has(key_of(packet, step))) missing.push_back(&key_of(packet, step));
            }
            delivery = ring.table->pack(std::move(missing));
        }
        ring.table->upload(delivery);
    }
}

void PacketQueue::launch(const Shape& shape) {
    const auto count = static_cast<cl_uint>(chunk_.packets().size());
    for (cl_uint step = 0; step < chunk_.steps().size(); step++) {
        const auto [algorithm, sharers] = chunk_.steps()[step];
        const AlgorithmFacts& facts = facts_of(algorithm);
        const KeyTable::Reading keys = rings_.at(step).table->read_on(queue_.get());
        launcher_.launch(*facts.kernel, shape, divide_up(std::size_t{count} * sharers, shape.lanes),
                         memory_.for_kernels(), keys.memory, orders_.for_kernels(), step * count, count, sharers,
                         facts.variant);
    }
}

void PacketQueue::start_reading() {
    memory_.fetch(limits_.input_bytes(), {memory_.staging_for(limits_.input_bytes()), chunk_.output_size()});
    memory_.take_back();
    orders_.take_back();
    check(clFlush(queue_.get()), "start a chunk");
}

Seconds PacketQueue::repeat(const Shape& shape) {
    is_busy_ = true;
    check(memory_.clear(limits_.input_bytes(), limits_.bytes), "clear the output");
    check(clFinish(queue_.get()), "clear the output");
    const Clock::time_point start = Clock::now();
    launch(shape);
    check(clFinish(queue_.get()), "run a chunk");
    const Seconds taken = Clock::now() - start;
    start_reading();
    return taken;
}

// One packet, drawn at random, is computed on the host as well. So is the last, which a kernel that stops early misses.
void PacketQueue::take_samples(const PacketOperation& operation) {
    const ErrorQueueScope errors;
    samples_ = {{{random_below(chunk_.packets().size())}, {chunk_.packets().size() - 1}}};
    for (Sample& sample : samples_) {
        Packet packet = chunk_.packets()[sample.position];
        sample.output.resize(packet.output.size());
        packet.output = sample.output;
        sample.status = checker_.run_one(operation, packet);
    }
}

void PacketQueue::check_samples(const PacketOperation& operation) const {
    for (const Sample& sample : samples_) {
        Secret given(sample.output.size());
        if (chunk_.result_at(operation, sample.position, given) != sample.status || !same_secrets(given, sample.output))
            throw WrongAnswer("its result for a packet differs from the host's");
    }
}

void PacketQueue::collect(Job& job) {
    check(clFinish(queue_.get()), "run a chunk");
    is_busy_ = false;
    const Job::Access access = job.access();
    check_samples(static_cast<const PacketOperation&>(*access.batch.operation));
    job.note_delivery();
    chunk_.deliver(access.batch);
}

void PacketQueue::wipe() {
    for (const auto& [offset, size] : {std::pair{std::size_t{0}, std::exchange(peak_input_, 0)},
                                       {limits_.input_bytes(), std::exchange(peak_output_, 0)}}) {
        if (size == 0) continue;
        is_busy_ = true;
        wipe_result_ = std::min(wipe_result_, memory_.clear(offset, size)); // errors are negative
    }
}

cl_int PacketQueue::end() {
    const cl_int finished = std::exchange(is_busy_, false) ? clFinish(queue_.get()) : CL_SUCCESS;
    // A device that has failed may not have cleared memory that it shares.
    clhsm::wipe(memory_.staging_for(0), peak_staged_);
    if (memory_.is_shared()) clhsm::wipe(memory_.staging_for(limits_.input_bytes()), peak_staged_);
    peak_staged_ = 0;
    chunk_.reset();
    samples_ = {};
    rings_ = {};
    source_.reset();
    return std::min(std::exchange(wipe_result_, CL_SUCCESS), finished);
}

} // namespace clhsm::host::cl
