// How the module and clhsmd carry the messages of clhsm.proto. docs/internals/architecture.md describes the format.
#pragma once

#include "network/wire/stream.h"

#include <google/protobuf/message_lite.h>

#include <array>
#include <optional>

namespace clhsm::network {

// A client sends this first, before TLS. Neither HTTP/2 nor TLS starts with its first byte.
constexpr std::string_view preface = "clhsm/1\n";

// Several requests in one frame are all OPERATE, and so many and so long at most.
constexpr std::size_t most_bundled = 256;
constexpr std::size_t largest_bundle = std::size_t{1} << 18;

enum class FrameKind : std::uint16_t {
    // From a client, which then waits.
    requests = 1,
    greeting,
    // From the server: a Welcome first, and then one answer for each message.
    answers,
    heartbeat, // it is still at work
    // These have a reason as their one part, and end the connection. Nothing has been run.
    not_serving,
    busy,
    denied,
};

using Message = google::protobuf::MessageLite;

struct Frame {
    FrameKind kind{};
    std::vector<ByteView> parts{};
};

// For one thread at a time. Everything here throws ConnectionError.
class FrameStream : public Stream {
public:
    using Stream::Stream;
    FrameStream(const FrameStream&) = delete;
    FrameStream& operator=(const FrameStream&) = delete;
    ~FrameStream() { wipe(ahead_.data(), ahead_size_); }

    void send_frame(FrameKind kind, std::span<const Message* const> parts, const Timeouts& timeouts);
    void send_frame(FrameKind kind, std::string_view reason, const Timeouts& timeouts);

    // Returns once the next frame has begun to arrive.
    void await_frame(const Timeouts& timeouts, Clock::duration spin = {});
    // Its parts are good until `drop_frame`, which must come before the next is awaited.
    Frame receive_frame(std::size_t largest, const Timeouts& timeouts);
    void drop_frame();

private:
    // Bytes that are not cleared first. Short ones may hold a PIN or a key, and so they are wiped.
    class Buffer {
    public:
        explicit Buffer(std::size_t size) : start_(new std::uint8_t[size]), size_(size) {}
        Buffer(const Buffer&) = delete;
        Buffer& operator=(const Buffer&) = delete;
        ~Buffer();
        ByteSpan bytes() const { return {start_, size_}; }

    private:
        std::uint8_t* start_;
        std::size_t size_;
    };

    // Most frames arrive here whole, with one system call.
    std::array<std::uint8_t, 4096> ahead_{};
    std::size_t ahead_size_ = 0;
    std::size_t ahead_used_ = 0; // by the present frame
    std::optional<Buffer> longer_;
};

} // namespace clhsm::network
