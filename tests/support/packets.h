// Packets whose results come from the plain algorithms.
#pragma once

#include "host/core/examples.h"
#include "host/packets/operation.h"
#include "reference/curves.h"
#include "reference/packets.h"

#include <map>

namespace clhsm::test {

using host::Algorithm;
using host::PacketUse;

inline CK_MECHANISM_TYPE mechanism_for(Algorithm algorithm) {
    const auto number = static_cast<CK_ULONG>(algorithm);
    if (is_mac(algorithm)) return CKM_CLHSM_NIA0 + number - static_cast<CK_ULONG>(Algorithm::nia0);
    if (is_ecb(algorithm)) return CKM_CLHSM_SIMON_ECB;
    return algorithm == Algorithm::kuznyechik  ? CKM_CLHSM_KUZNYECHIK_CTR
           : algorithm == Algorithm::simon_ctr ? CKM_CLHSM_SIMON_CTR
                                               : CKM_CLHSM_NEA0 + number;
}

inline std::vector<Algorithm> algorithms_from(Algorithm first, Algorithm last) {
    std::vector<Algorithm> all;
    for (auto number = static_cast<int>(first); number <= static_cast<int>(last); number++)
        all.push_back(static_cast<Algorithm>(number));
    return all;
}

inline Bytes bytes_of_packet(const CLHSM_PACKET& packet) { return to_bytes(bytes_of_value(packet)); }

// A cipher and a MAC, each with keys under the ids from 1 up.
struct PacketCases {
    PacketCases(Algorithm given_cipher, Algorithm given_integrity, std::size_t key_count = 5)
        : cipher(given_cipher),
          integrity(given_integrity),
          random(static_cast<std::uint64_t>(given_cipher) * 32 + static_cast<std::uint64_t>(given_integrity)) {
        for (std::size_t id = 1; id <= key_count; id++) set_keys(id);
    }

    void set_keys(std::uint64_t id) {
        for (const auto& ring : {cipher_ring, integrity_ring})
            ring->add(id, keys[{ring->algorithm(), id}] =
                              reference::random_bytes(random, facts_of(ring->algorithm()).key_size));
    }

    host::PacketOperation operation(PacketUse use) const { return {use, {cipher_ring}, {integrity_ring}}; }

    CLHSM_PACKET parameters() {
        CLHSM_PACKET packet{};
        packet.hCipherKey = 1 + random() % (keys.size() / 2);
        packet.hIntegrityKey = 1 + random() % (keys.size() / 2);
        packet.count = static_cast<std::uint32_t>(random());
        packet.bearer = random() % 32;
        packet.direction = random() % 2;
        const auto is_newer = [](Algorithm algorithm) {
            return facts_of(algorithm).iv == host::IvForm::of_256_bit_set;
        };
        if (is_newer(integrity)) packet.macBytes = static_cast<std::uint8_t>(4 + random() % 13);
        if (is_newer(cipher) || is_newer(integrity))
            std::generate_n(packet.extraIv, 6, [&] { return static_cast<std::uint8_t>(random()); });
        return packet;
    }

    // To cipher, sign or protect. Spare bits are random, and some items have spare bytes too.
    host::Example example(PacketUse use, std::size_t bits) {
        CLHSM_PACKET packet = parameters();
        const Bytes data = reference::random_bytes(random, (bits + 7) / 8 + (bits != 0 ? random() % 2 : 0));
        packet.bits = bits == 8 * data.size() && random() % 2 == 0 ? 0 : static_cast<std::uint32_t>(bits);
        if (!is_ecb(cipher))
            packet.headerBytes = static_cast<std::uint8_t>(
                std::min<std::size_t>(bits / 8, std::array{0U, 0U, 2U, 3U, 16U, 21U}[random() % 6]));
        const Bytes& cipher_key = keys.at({cipher, packet.hCipherKey});
        const Bytes& integrity_key = keys.at({integrity, packet.hIntegrityKey});
        return {{data, bytes_of_packet(packet)},
                host::Status::ok,
                use == PacketUse::protect ? plain::protect(mechanism_for(cipher), cipher_key, mechanism_for(integrity),
                                                           integrity_key, packet, data)
                : use == PacketUse::sign  ? plain::apply(mechanism_for(integrity), integrity_key, packet, data)
                                          : plain::apply(mechanism_for(cipher), cipher_key, packet, data)};
    }

    std::vector<host::Example> examples(PacketUse use, const std::vector<std::size_t>& lengths) {
        std::vector<host::Example> all;
        all.reserve(lengths.size());
        for (const std::size_t bits : lengths) all.push_back(example(use, bits));
        return all;
    }

    Algorithm cipher;
    Algorithm integrity;
    reference::Random random;
    std::shared_ptr<host::KeyRing> cipher_ring = std::make_shared<host::KeyRing>(cipher);
    std::shared_ptr<host::KeyRing> integrity_ring = std::make_shared<host::KeyRing>(integrity);
    std::map<std::pair<Algorithm, std::uint64_t>, Bytes> keys;
};

// Examples in one buffer, each at an odd address, to be worked on where they lie.
class InPlace {
public:
    InPlace(const host::Operation& operation, std::span<const host::Example> examples, std::size_t count,
            const std::function<std::shared_ptr<std::uint8_t>(std::size_t)>& allocate = {})
        : examples_(examples), lengths_(count), statuses_(count, 99) {
        for (std::size_t item = 0; item < count; item++) {
            const host::Example& example = examples[item % examples.size()];
            append(bytes_, example.inputs[0]);
            append(bytes_, Bytes(host::max_mac_size + (example.inputs[0].size() % 2), 0xa5));
            append(parameters_, example.inputs[1]);
            sizes_.push_back(static_cast<std::uint32_t>(example.inputs[0].size()));
            offsets_.push_back(bytes_.size());
        }
        before_ = bytes_;
        if (allocate) elsewhere_ = allocate(bytes_.size());
        const ByteSpan memory(allocate ? elsewhere_.get() : bytes_.data(), bytes_.size());
        std::copy(before_.begin(), before_.end(), memory.begin());
        batch = {&operation, count, {}, {{memory, 0, offsets_.data()}, lengths_.data()}, statuses_.data()};
        batch.inputs[0] = {{memory, 0, offsets_.data()}, sizes_.data()};
        batch.inputs[1].slots = {parameters_, sizeof(CLHSM_PACKET)};
    }

    // Items with the wrong status or result, or whose slot has changed past the result.
    std::size_t wrong() const {
        std::size_t count = 0;
        for (std::size_t item = 0; item < batch.count; item++) {
            const host::Example& example = examples_[item % examples_.size()];
            const std::size_t size = offsets_[item + 1] - offsets_[item];
            const Bytes expected =
                join({example.output, ByteView(before_).subspan(offsets_[item], size).subspan(example.output.size())});
            const bool is_right = statuses_[item] == static_cast<std::uint32_t>(example.status) &&
                                  lengths_[item] == example.output.size() &&
                                  same_bytes(batch.output.slots.buffer.subspan(offsets_[item], size), expected);
            count += is_right ? 0 : 1;
        }
        return count;
    }

    host::Batch batch;

private:
    std::span<const host::Example> examples_;
    Bytes bytes_{0};
    Bytes before_;
    std::shared_ptr<std::uint8_t> elsewhere_;
    Bytes parameters_;
    std::vector<std::uint64_t> offsets_{1};
    std::vector<std::uint32_t> sizes_, lengths_, statuses_;
};

} // namespace clhsm::test
