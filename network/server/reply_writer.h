#pragma once

#include "network/server/rpc.h"

#include <condition_variable>

namespace clhsm::server {

// The replies of one stream, which any thread may write, and those that are still to come.
class ReplyWriter {
public:
    // With so many to come, the stream's next request waits.
    static constexpr std::size_t most_awaited = 64;

    explicit ReplyWriter(grpc::ServerReaderWriter<v1::Reply, v1::Request>& stream) : stream_(stream) {}
    ReplyWriter(const ReplyWriter&) = delete;
    ReplyWriter& operator=(const ReplyWriter&) = delete;
    ~ReplyWriter() { wait_for_fewer_than(1); }

    // For the stream's own thread. Each call is followed by one of `write` or `give_up`.
    void expect() {
        wait_for_fewer_than(most_awaited);
        awaited_++;
    }

    // A reply to a client that has gone is dropped.
    void write(const v1::Reply& reply) {
        std::unique_lock writing(writing_);
        stream_.Write(reply);
        writing.unlock();
        give_up();
    }

    void give_up() {
        const std::lock_guard lock(mutex_);
        awaited_--;
        changed_.notify_one();
    }

    bool is_busy() const { return awaited_ != 0; }

private:
    void wait_for_fewer_than(std::size_t count) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return awaited_ < count; });
    }

    grpc::ServerReaderWriter<v1::Reply, v1::Request>& stream_;
    std::mutex writing_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<std::size_t> awaited_{0};
};

} // namespace clhsm::server
