// The one encoding of the store's records and of backups: numbers as 64 bits, and bytes after their length.
#pragma once

#include "support/bytes.h"

#include <array>
#include <bit>
#include <string>

namespace clhsm::emulator {

static_assert(std::endian::native == std::endian::little);

class FieldWriter {
public:
    FieldWriter& number(std::uint64_t number) {
        append(bytes_, bytes_of_value(number));
        return *this;
    }
    FieldWriter& bytes(ByteView bytes) {
        number(bytes.size());
        append(bytes_, bytes);
        return *this;
    }
    FieldWriter& text(std::string_view text) { return bytes(bytes_of(text)); }

    const Bytes& result() const { return bytes_; }

private:
    Bytes bytes_;
};

// Past a fault it reads zeros and nothing, so a caller need only ask once, at the end.
class FieldReader {
public:
    explicit FieldReader(ByteView bytes) : rest_(bytes) {}

    std::uint64_t number() {
        std::uint64_t number = 0;
        const ByteView taken = take(sizeof number);
        if (!taken.empty()) std::memcpy(&number, taken.data(), sizeof number);
        return number;
    }
    std::uint64_t number_up_to(std::uint64_t most) {
        const std::uint64_t read = number();
        require(read <= most);
        return is_sound_ ? read : 0;
    }
    // How many things follow. Each takes eight bytes at least.
    std::uint64_t count() { return number_up_to(rest_.size() / 8); }
    ByteView view() { return take(number()); }
    Bytes bytes() { return to_bytes(view()); }
    ByteView rest() { return take(rest_.size()); }
    std::string text() { return std::string(text_of(view())); }

    template <std::size_t size>
    void fill(std::array<std::uint8_t, size>& target) {
        const ByteView taken = view();
        require(taken.size() == size);
        if (is_sound_) std::copy(taken.begin(), taken.end(), target.begin());
    }

    void require(bool condition) { is_sound_ = is_sound_ && condition; }
    std::size_t left() const { return rest_.size(); }
    bool is_sound() const { return is_sound_; }
    bool was_whole() const { return is_sound_ && rest_.empty(); }

private:
    ByteView take(std::uint64_t size) {
        require(size <= rest_.size());
        if (!is_sound_) return {};
        const ByteView taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }

    ByteView rest_;
    bool is_sound_ = true;
};

} // namespace clhsm::emulator
