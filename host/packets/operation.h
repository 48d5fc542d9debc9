// Ciphering and integrity for packets that each have their own key, COUNT, BEARER and DIRECTION (TS 33.501 annex D).
#pragma once

#include "host/core/operation.h"
#include "host/packets/work.h"

#include <bit>

namespace clhsm::host {

constexpr std::size_t max_packet_size = 16384;
constexpr std::size_t usual_mac_size = 4;

// An item of the second column, at any alignment. A field that the operation has no use for is ignored.
struct PacketParameters {
    std::uint64_t cipher_key = 0; // ids in the rings; 0 stands for the operation's default
    std::uint64_t integrity_key = 0;
    std::uint32_t count = 0;
    std::uint32_t bits = 0; // of the data, or 0 for all of it
    std::uint8_t bearer = 0;
    std::uint8_t direction = 0;
    std::uint8_t header_size = 0;           // leading bytes that are not ciphered
    std::uint8_t mac_size = 0;              // 0 stands for 4; the 256-bit set takes up to 16
    std::array<std::uint8_t, 6> extra_iv{}; // for the 256-bit set
    std::array<std::uint8_t, 6> reserved{};
};

constexpr std::size_t usual_data_size = 1500;
// The data, its PacketParameters and, to verify, the MAC. An item's output may start where its data does.
inline constexpr std::array<Column, 3> packet_columns{
    {{.is_secret = true, .usual_size = usual_data_size}, {.usual_size = sizeof(PacketParameters)}}};

enum class PacketUse : std::uint8_t {
    cipher, // which also deciphers; spare bits are cleared
    sign,
    verify,
    protect,   // as PDCP does (TS 38.323): appends the MAC of all, and then ciphers what follows the header
    unprotect, // nothing is written unless the MAC is right
};

// An item that has been admitted, with its keys. `parameters` has no zeros that stand for something else.
struct Packet {
    std::size_t index = 0;
    PacketParameters parameters;
    const std::uint8_t* data = nullptr;
    ByteSpan output;
    const std::uint8_t* mac = nullptr; // to verify
    const PacketKey* cipher_key = nullptr;
    const PacketKey* integrity_key = nullptr;

    std::uint32_t size() const { return (parameters.bits + 7) / 8; }
};

class PacketOperation final : public Operation {
public:
    struct Keys {
        std::shared_ptr<KeyRing> ring{}; // none for the null algorithm, and for a part that the use does not have
        std::uint64_t usual = 0;
    };

    // Throws std::invalid_argument if a ring's algorithm does not suit its place.
    PacketOperation(PacketUse use, Keys cipher, Keys integrity);

    std::span<const Column> columns() const override {
        return std::span(packet_columns).first(use_ == PacketUse::verify ? 3 : 2);
    }
    ChunkFormat format() const override { return ChunkFormat::packets; }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override { return pipeline_; }
    double weight(const Batch& batch) const override;
    std::shared_ptr<void> hold() const override;
    bool works_in_place(const Batch& batch) const override;

    PacketUse use() const { return use_; }
    Algorithm cipher() const { return cipher_; }
    Algorithm integrity() const { return integrity_; }
    std::uint64_t usual_cipher_key() const { return cipher_keys_.usual; }
    const std::shared_ptr<KeyRing>& ring_for(Algorithm algorithm) const {
        return (is_mac(algorithm) ? integrity_keys_ : cipher_keys_).ring;
    }

    // Admits items from `next` on, until `packets` is full or `end` is reached, and settles those that it refuses.
    // Returns how many it took. Needs a hold.
    std::size_t take(const Batch& batch, std::size_t& next, std::size_t end, std::span<Packet> packets) const;
    // Whether a received MAC, of the packet's size, is the one that was computed. Under NIA0 any is (TS 33.501 D.1).
    bool accepts(const Packet& packet, const std::uint8_t* received, const std::uint8_t* computed) const;

private:
    Admission judge(const Inputs& inputs, PacketParameters& parameters) const;
    Status admit_packet(const Batch& batch, Packet& packet, std::size_t& needed) const;
    // Returns how many have theirs, which it moves to the front.
    std::size_t find_keys(const Batch& batch, std::span<Packet> packets) const;

    PacketUse use_;
    Keys cipher_keys_;
    Keys integrity_keys_;
    Algorithm cipher_;
    Algorithm integrity_;
    bool takes_extra_iv_;
    std::size_t longest_mac_;
    const Pipeline* pipeline_;
};

// A column of PacketParameters, or of structures with the same layout.
template <class Parameters>
InputColumn column_of(const std::vector<Parameters>& all) {
    static_assert(sizeof(Parameters) == sizeof(PacketParameters));
    return {{{reinterpret_cast<const std::uint8_t*>(all.data()), all.size() * sizeof(Parameters)}, sizeof(Parameters)}};
}

// The mean size of a batch's data, from a sample.
std::size_t usual_packet_size(const Batch& batch);

inline Iv make_iv(IvForm form, bool is_for_mac, const PacketParameters& packet) {
    static_assert(std::endian::native == std::endian::little);
    const std::uint64_t count = __builtin_bswap32(packet.count);
    const std::uint64_t direction = packet.direction;
    const std::uint64_t with_bearer = count | std::uint64_t{packet.bearer} << 35;
    std::array<std::uint64_t, 2> halves{with_bearer | direction << 34, 0};
    if (form == IvForm::doubled) {
        halves[1] = halves[0];
    } else if (form == IvForm::doubled_for_mac) {
        halves = {with_bearer, with_bearer ^ direction << 7 ^ direction << 55};
    } else if (form == IvForm::of_256_bit_set) {
        std::uint64_t extra = 0;
        std::memcpy(&extra, packet.extra_iv.data(), packet.extra_iv.size());
        halves = {(is_for_mac ? std::uint64_t{packet.mac_size} << 3 : 0) | std::uint64_t{packet.bearer} << 9 |
                      direction << 8 | extra << 16,
                  count};
    }
    return std::bit_cast<Iv>(halves);
}

} // namespace clhsm::host
