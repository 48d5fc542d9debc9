// One algorithm on one run of bytes: the form in which libraries and the host's kernels take packets.
#pragma once

#include "host/packets/keys.h"

#include <utility>

namespace clhsm::host {

constexpr std::size_t max_mac_size = 16;
// A multiple of what any library or build of the kernels does side by side.
constexpr std::size_t max_works = 64;

using Iv = std::array<std::uint8_t, 16>;

struct Work {
    const std::uint8_t* from;
    // A cipher writes as many bytes as it reads, and may leave anything in the spare bits. It may write where it reads.
    // A MAC may write max_mac_size bytes.
    std::uint8_t* to;
    const PacketKey* key;
    std::uint32_t bits;
    Iv iv;

    std::uint32_t size() const { return (bits + 7) / 8; }
};

// For one thread at a time.
class PacketImplementation {
public:
    virtual ~PacketImplementation() = default;

    virtual std::string name() const = 0;
    virtual bool takes(Algorithm algorithm, std::uint32_t bits) const = 0;
    // Up to max_works, all of which it takes.
    virtual void run(Algorithm algorithm, std::span<const Work> works) = 0;
    // Drops whatever it has kept of keys and data.
    virtual void wipe_traces() = 0;
};

// 128-NEA2, 128-NIA2 and 256-NEA5.
std::unique_ptr<PacketImplementation> make_openssl_aes();
// Null if the library was absent at the build, is absent now, or is of another version.
std::unique_ptr<PacketImplementation> make_ipsec_mb();

// Memory that grows as needed, and knows how much of it has been used.
class Scratch {
public:
    std::uint8_t* take(std::size_t size) {
        if (size > bytes_.size()) bytes_ = Secret(size);
        used_ = std::max(used_, size);
        return bytes_.data();
    }
    void wipe_used() { wipe(bytes_.data(), std::exchange(used_, 0)); }

private:
    Secret bytes_;
    std::size_t used_ = 0;
};

// The bits of a last byte that belong to a string of so many.
constexpr std::uint8_t last_byte_mask(std::size_t bits) {
    return static_cast<std::uint8_t>(0xff00U >> ((bits + 7) % 8 + 1));
}

} // namespace clhsm::host
