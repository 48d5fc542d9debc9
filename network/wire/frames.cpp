#include "network/wire/frames.h"

#include <poll.h>

#include <bit>

namespace clhsm::network {
namespace {

// Each part follows its own length.
struct Header {
    std::uint32_t size; // of all that follows
    FrameKind kind;
    std::uint16_t parts;
};
using Length = std::uint32_t;
static_assert(sizeof(Header) == 8 && std::endian::native == std::endian::little);

constexpr std::size_t largest_wiped = std::size_t{1} << 16;

template <class Value>
std::uint8_t* put(std::uint8_t* at, Value value) {
    std::memcpy(at, &value, sizeof value);
    return at + sizeof value;
}

void require_frame(bool is_sound) {
    if (!is_sound) throw ConnectionError("what it sends is malformed");
}

} // namespace

FrameStream::Buffer::~Buffer() {
    if (size_ <= largest_wiped) wipe(start_, size_);
    delete[] start_;
}

void FrameStream::send_frame(FrameKind kind, std::span<const Message* const> parts, const Timeouts& timeouts) {
    std::size_t size = 0;
    for (const Message* part : parts) size += sizeof(Length) + part->ByteSizeLong();
    if (size > INT_MAX) throw ConnectionError("a message is too long");
    const Buffer frame(sizeof(Header) + size);
    std::uint8_t* at =
        put(frame.bytes().data(), Header{static_cast<Length>(size), kind, static_cast<std::uint16_t>(parts.size())});
    for (const Message* part : parts)
        at = part->SerializeWithCachedSizesToArray(put(at, static_cast<Length>(part->GetCachedSize())));
    send(frame.bytes(), timeouts);
}

void FrameStream::send_frame(FrameKind kind, std::string_view reason, const Timeouts& timeouts) {
    const auto size = static_cast<Length>(reason.size());
    const Header header{static_cast<Length>(sizeof size + size), kind, 1};
    send(join({bytes_of_value(header), bytes_of_value(size), bytes_of(reason)}), timeouts);
}

void FrameStream::await_frame(const Timeouts& timeouts, Clock::duration spin) {
    if (ahead_size_ != 0) return;
    // The other side has seldom answered yet, so a first read would be in vain. TLS may hold bytes of its own.
    if (spin == Clock::duration() && !has_tls()) socket().wait(POLLIN, timeouts);
    ahead_size_ = receive(ahead_, timeouts, spin);
}

Frame FrameStream::receive_frame(std::size_t largest, const Timeouts& timeouts) {
    const auto fill_ahead = [&](std::size_t size) {
        while (ahead_size_ < size) ahead_size_ += receive(ByteSpan(ahead_).subspan(ahead_size_), timeouts);
    };
    Header header{};
    fill_ahead(sizeof header);
    std::memcpy(&header, ahead_.data(), sizeof header);
    require_frame(header.parts >= 1 && header.parts <= most_bundled);
    if (header.size > largest + sizeof(Length) * header.parts) throw ConnectionError("a message is too long");

    ByteView rest;
    if (sizeof header + header.size <= ahead_.size()) {
        fill_ahead(ahead_used_ = sizeof header + header.size);
        rest = ByteView(ahead_).subspan(sizeof header, header.size);
    } else {
        const ByteSpan whole = longer_.emplace(header.size).bytes();
        std::size_t size = (ahead_used_ = ahead_size_) - sizeof header;
        std::memcpy(whole.data(), &ahead_[sizeof header], size);
        while (size < whole.size()) size += receive(whole.subspan(size), timeouts);
        rest = whole;
    }

    Frame frame{header.kind, std::vector<ByteView>(header.parts)};
    for (ByteView& part : frame.parts) {
        Length size = 0;
        require_frame(rest.size() >= sizeof size);
        std::memcpy(&size, rest.data(), sizeof size);
        require_frame(rest.size() - sizeof size >= size);
        part = rest.subspan(sizeof size, size);
        rest = rest.subspan(sizeof size + size);
    }
    require_frame(rest.empty());
    return frame;
}

void FrameStream::drop_frame() {
    longer_.reset();
    ahead_size_ -= ahead_used_;
    std::memmove(ahead_.data(), ahead_.data() + ahead_used_, ahead_size_);
    wipe(ahead_.data() + ahead_size_, std::exchange(ahead_used_, 0));
}

} // namespace clhsm::network
