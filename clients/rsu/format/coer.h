// The canonical octet encoding rules (ITU-T X.696), as far as IEEE 1609.2 uses them.
#pragma once

#include "support/bytes.h"

#include <endian.h>

#include <array>
#include <bit>

namespace clhsm::rsu {

// Anyone can send anything, so a fault costs no exception. The first one is kept, and from then on every reader that
// shares it is empty and gives zeros. A message takes some fifty of these calls, so the small ones are inlined.
class Reader {
public:
    Reader(ByteView bytes, const char*& fault) : rest_(bytes), fault_(fault) {}

    // One over other bytes, with the same fault.
    Reader over(ByteView bytes) const { return {bytes, fault_}; }
    bool is_sound() const { return fault_ == nullptr; }
    ByteView rest() const { return rest_; }
    // What has been read since `rest` gave `earlier`.
    ByteView since(ByteView earlier) const { return earlier.first(earlier.size() - rest_.size()); }

    [[gnu::always_inline]] bool require(bool condition, const char* reason) {
        if (!condition && fault_ == nullptr) fault_ = reason;
        return is_sound();
    }
    void require_end() { require(rest_.empty(), "more bytes follow its end"); }

    [[gnu::always_inline]] ByteView take(std::size_t size) {
        if (!require(size <= rest_.size(), "it is cut short")) return {};
        const ByteView taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }

    // Big-endian, in up to eight bytes.
    [[gnu::always_inline]] std::uint64_t number(std::size_t size) {
        std::uint64_t value = 0;
        const ByteView bytes = take(size);
        if (bytes.empty()) return 0;
        if (size == sizeof value) {
            std::memcpy(&value, bytes.data(), size);
            return be64toh(value);
        }
        for (std::size_t i = 0; i < size; i++) value = value << 8 | bytes[i];
        return value;
    }
    [[gnu::always_inline]] unsigned byte() { return static_cast<unsigned>(number(1)); }

    [[gnu::always_inline]] std::size_t length() {
        const unsigned first = byte();
        return first < 0x80 ? first : long_length(first - 0x80);
    }
    [[gnu::always_inline]] ByteView octets() { return take(length()); }

    // An INTEGER with no upper bound.
    [[gnu::always_inline]] std::uint32_t whole_number() {
        const std::size_t size = length();
        if (!require(size >= 1 && size <= 4, "a number is empty or too large")) return 0;
        const bool is_padded = size > 1 && !rest_.empty() && rest_.front() == 0;
        const std::uint64_t value = number(size);
        require(!is_padded, "a number is not in its shortest form");
        return static_cast<std::uint32_t>(value);
    }
    std::int64_t signed_number() {
        const std::size_t size = length();
        if (!require(size >= 1 && size <= 4, "a number is empty or too large")) return 0;
        const auto value = static_cast<std::int64_t>(number(size));
        return value - (value >> (8 * size - 1) << 8 * size);
    }

    // Of a SEQUENCE OF. No element is empty, so the bytes that are left limit it too.
    std::size_t count(std::size_t limit = SIZE_MAX) {
        const std::size_t value = whole_number();
        return require(value <= limit, "a list is too long") && require(value <= rest_.size(), "it is cut short")
                   ? value
                   : 0;
    }

    // Which alternative of a CHOICE follows. One from after the extension marker lies within `octets`.
    [[gnu::always_inline]] unsigned choice() {
        const unsigned tag = byte();
        return require(tag >= 0x80 && tag < 0xbf, "a choice has a bad tag") ? tag - 0x80 : 0;
    }

    // A SEQUENCE's first byte, which has so many bits for its extension marker and optional fields, from the top.
    [[gnu::always_inline]] unsigned preamble(unsigned bits) {
        const unsigned flags = byte();
        require((flags & 0xffU >> bits) == 0, "a sequence has stray bits");
        return flags;
    }

    // What follows a SEQUENCE's root if the first bit of its preamble is set. Calls visit(index, contents) for each.
    template <class Visit>
    void each_extension(const Visit& visit) {
        const ByteView present = octets();
        if (!require(present.size() >= 2 && present.front() < 8, "the list of extensions is malformed")) return;
        for (std::size_t index = 0; index < 8 * (present.size() - 1) && is_sound(); index++) {
            if ((present[1 + index / 8] & 0x80 >> index % 8) != 0) visit(index, octets());
        }
    }
    void skip_extensions() {
        each_extension([](std::size_t /*index*/, ByteView /*contents*/) {});
    }

    // A SEQUENCE whose only flag is its extension marker.
    template <class Read>
    void extensible(const Read& read_root) {
        const bool is_extended = preamble(1) != 0;
        read_root();
        if (is_extended) skip_extensions();
    }

    // A SEQUENCE OF.
    template <class Read>
    void each(const Read& read_one, std::size_t limit = SIZE_MAX) {
        for (std::size_t left = count(limit); left > 0 && is_sound(); left--) read_one();
    }

    // An OCTET STRING or an open type, all of which `read` must take from the reader that it is given.
    template <class Read>
    void within(const Read& read) {
        Reader inner = over(octets());
        read(inner);
        inner.require_end();
    }

    template <std::size_t size>
    std::array<std::uint8_t, size> array() {
        std::array<std::uint8_t, size> bytes{};
        std::ranges::copy(take(size), bytes.begin());
        return bytes;
    }
    bool starts_with(std::initializer_list<std::uint8_t> start) const {
        return rest_.size() >= start.size() && std::equal(start.begin(), start.end(), rest_.begin());
    }

private:
    std::size_t long_length(std::size_t size) {
        const std::size_t value = require(size <= 3, "a length is too large") ? number(size) : 0;
        require(value >= (size == 3 ? 0x10000U : size == 2 ? 0x100U : 0x80U), "a length is not in its shortest form");
        return value;
    }

    ByteView rest_;
    const char*& fault_;
};

class Writer {
public:
    Writer& raw(ByteView more) {
        bytes.insert(bytes.end(), more.begin(), more.end());
        return *this;
    }
    Writer& number(std::uint64_t value, std::size_t size = 1) {
        while (size-- > 0) bytes.push_back(static_cast<std::uint8_t>(value >> 8 * size));
        return *this;
    }
    Writer& octets(ByteView contents) {
        if (contents.size() >= 0x80) number(0x80 + size_of(contents.size()));
        return number(contents.size(), size_of(contents.size())).raw(contents);
    }
    Writer& whole_number(std::uint64_t value) { return number(size_of(value)).number(value, size_of(value)); }
    Writer& choice(unsigned alternative) { return number(0x80 + alternative); }

    Bytes bytes;

private:
    static std::size_t size_of(std::uint64_t value) {
        return (static_cast<std::size_t>(std::bit_width(value | 1)) + 7) / 8;
    }
};

} // namespace clhsm::rsu
