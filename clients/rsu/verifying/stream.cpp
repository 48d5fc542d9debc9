#include "clients/rsu/verifying/stream.h"

#include "clients/rsu/format/times.h"
#include "support/signals.h"

namespace clhsm::rsu {
namespace {

constexpr std::size_t most_waiting = 65536;
constexpr std::size_t most_waiting_bytes = std::size_t{32} << 20;
// More company than this saves nothing worth waiting for.
constexpr std::size_t enough_company = 16384;

template <class T>
void make_room_for_one(std::vector<T>& list, std::size_t count) {
    if (list.capacity() <= count) list.reserve(2 * count + 16);
}

} // namespace

Stream::Stream(Verifier& verifier, std::chrono::microseconds max_wait, clhsm_rsu_callback* callback, void* context)
    : verifier_(verifier), max_wait_(max_wait), callback_(callback), context_(context) {
    const BlockedSignals blocked;
    thread_ = std::thread([this] { serve(); });
}

Stream::~Stream() {
    {
        const std::lock_guard lock(mutex_);
        is_ending_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

bool Stream::push(const clhsm_rsu_message& message, void* tag) {
    // Enough of one that is too long for it to be refused in its turn.
    const std::size_t size =
        std::min<std::size_t>(message.data != nullptr ? message.size : 0, CLHSM_RSU_MAX_MESSAGE + 1);
    const auto* start = static_cast<const std::uint8_t*>(message.data);
    std::unique_lock lock(mutex_);
    const std::size_t count = waiting_.messages.size();
    if (count == most_waiting || waiting_.bytes.size() + size > most_waiting_bytes) return false;
    make_room_for_one(waiting_.messages, count);
    make_room_for_one(waiting_.tags, count);
    make_room_for_one(waiting_.results, count);
    waiting_.bytes.insert(waiting_.bytes.end(), start, start + size);
    waiting_.messages.push_back({nullptr, size, message.time != 0 ? message.time : system_time_now(), message.framing});
    waiting_.tags.push_back(tag);
    if (count == 0) waiting_.deadline = std::chrono::steady_clock::now() + max_wait_;
    lock.unlock();
    if (count == 0 || count + 1 == enough_company) changed_.notify_one();
    return true;
}

void Stream::answer(Queue& queue) {
    const std::uint8_t* next = queue.bytes.data();
    for (clhsm_rsu_message& message : queue.messages) message.data = std::exchange(next, next + message.size);
    queue.results.resize(queue.messages.size());
    try {
        verifier_.verify(queue.messages, queue.results);
    } catch (const std::exception&) { // the results say that they are unchecked
    }
    for (std::size_t item = 0; item < queue.messages.size(); item++)
        callback_(context_, queue.tags[item], &queue.results[item]);
    queue.bytes.clear();
    queue.messages.clear();
    queue.tags.clear();
}

void Stream::serve() {
    Queue taken;
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return is_ending_ || !waiting_.messages.empty(); });
        if (waiting_.messages.empty()) return;
        changed_.wait_until(lock, waiting_.deadline,
                            [&] { return is_ending_ || waiting_.messages.size() >= enough_company; });
        std::swap(taken, waiting_);
        lock.unlock();
        answer(taken);
        lock.lock();
    }
}

} // namespace clhsm::rsu
