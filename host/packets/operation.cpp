#include "host/packets/operation.h"

#include "host/crypto/library.h"
#include "host/native/builds.h"
#include "host/packets/packet_host.h"
#include "host/packets/pipelines.h"

namespace clhsm::host {
namespace {

constexpr std::array<std::uint8_t, 6> six_zeros{};

bool is_clear(const std::array<std::uint8_t, 6>& bytes) {
    return std::memcmp(bytes.data(), six_zeros.data(), bytes.size()) == 0;
}

[[gnu::always_inline]] inline bool find_input(const Batch& batch, std::size_t column, std::size_t index,
                                              ByteView& bytes) {
    const InputColumn& input = batch.inputs[column];
    return input.slots.find(index, input.lengths != nullptr ? input.lengths + index : nullptr, bytes);
}

inline void expect_key(const PacketOperation::Keys& keys, std::uint64_t& id) {
    if (id == 0) id = keys.usual;
    if (keys.ring) keys.ring->prefetch(id);
}

inline Status find_key(const PacketOperation::Keys& keys, std::uint64_t id, const PacketKey*& key) {
    return keys.ring ? keys.ring->find(id, key) : Status::ok;
}

// The host's kernels, which no library has a part in.
class PacketWorker final : public Worker {
public:
    explicit PacketWorker(const PacketOperation& operation) : operation_(operation) {}

    Status process(const Inputs& inputs, ByteSpan& output) override {
        std::uint32_t status = 0;
        Batch batch{&operation_, 1, {}, {{output, output.size()}}, &status};
        for (std::size_t column = 0; column < max_columns; column++)
            batch.inputs[column] = InputColumn::repeating(inputs[column]);
        WholeSupply all(1);
        host_.run(operation_, batch, all);
        return static_cast<Status>(status);
    }

private:
    const PacketOperation& operation_;
    PacketHost host_{{best_instructions()}};
};

} // namespace

PacketOperation::PacketOperation(PacketUse use, Keys cipher, Keys integrity)
    : use_(use),
      cipher_keys_(std::move(cipher)),
      integrity_keys_(std::move(integrity)),
      cipher_(cipher_keys_.ring ? cipher_keys_.ring->algorithm() : Algorithm::nea0),
      integrity_(integrity_keys_.ring ? integrity_keys_.ring->algorithm() : Algorithm::nia0),
      takes_extra_iv_(facts_of(cipher_).iv == IvForm::of_256_bit_set ||
                      facts_of(integrity_).iv == IvForm::of_256_bit_set),
      longest_mac_(facts_of(integrity_).iv == IvForm::of_256_bit_set ? max_mac_size : usual_mac_size) {
    const bool only_signs = use == PacketUse::sign || use == PacketUse::verify;
    if (is_mac(cipher_) || !is_mac(integrity_) || (only_signs && !is_null(cipher_)) ||
        (use == PacketUse::cipher ? !is_null(integrity_) : is_ecb(cipher_)))
        throw std::invalid_argument("those algorithms do not suit that use of packets");
    if (is_null(cipher_)) cipher_keys_ = {};
    if (is_null(integrity_)) integrity_keys_ = {};
    pipeline_ = packet_pipeline(cipher_, integrity_);
}

[[gnu::always_inline]] inline Admission PacketOperation::judge(const Inputs& inputs, PacketParameters& packet) const {
    if (inputs[1].size() != sizeof packet) return {Status::bad_parameter};
    std::memcpy(&packet, inputs[1].data(), sizeof packet);
    if (packet.bearer > 31 || packet.direction > 1 || !is_clear(packet.reserved) ||
        (!takes_extra_iv_ && !is_clear(packet.extra_iv)))
        return {Status::bad_parameter};

    if (packet.mac_size == 0 || use_ == PacketUse::cipher) packet.mac_size = usual_mac_size;
    if (packet.mac_size < usual_mac_size || packet.mac_size > longest_mac_) return {Status::bad_parameter};

    const std::size_t room = inputs[0].size();
    if (packet.bits > 8 * room) return {Status::bad_length};
    const std::size_t bits = packet.bits != 0 ? packet.bits : 8 * room;
    const std::size_t size = (bits + 7) / 8;
    packet.bits = static_cast<std::uint32_t>(bits);
    if (use_ == PacketUse::cipher) {
        const std::size_t header_bits = std::size_t{8} * packet.header_size;
        const bool fits =
            size <= max_packet_size && header_bits <= bits && (!is_ecb(cipher_) || (bits - header_bits) % 64 == 0);
        return fits ? Admission{Status::ok, size} : Admission{Status::bad_length};
    }

    // What can be protected can be unprotected.
    const std::size_t trailer = use_ == PacketUse::unprotect ? packet.mac_size : 0;
    if (size > max_packet_size + trailer) return {Status::bad_length};
    if (use_ == PacketUse::sign) return {Status::ok, packet.mac_size};
    if (use_ == PacketUse::verify)
        return {inputs[2].size() == packet.mac_size ? Status::ok : Status::bad_signature_length};
    if (bits % 8 != 0 || size < packet.header_size + trailer) return {Status::bad_length};
    return {Status::ok, use_ == PacketUse::protect ? size + packet.mac_size : size - packet.mac_size};
}

Admission PacketOperation::admit(const Inputs& inputs) const {
    PacketParameters parameters;
    return judge(inputs, parameters);
}

[[gnu::always_inline]] inline Status PacketOperation::admit_packet(const Batch& batch, Packet& packet,
                                                                   std::size_t& needed) const {
    Inputs inputs;
    if (!find_input(batch, 0, packet.index, inputs[0]) || !find_input(batch, 1, packet.index, inputs[1]) ||
        (use_ == PacketUse::verify && !find_input(batch, 2, packet.index, inputs[2])) ||
        !batch.output.slots.find(packet.index, nullptr, packet.output))
        return Status::outside_buffer;
    const Admission admission = judge(inputs, packet.parameters);
    if (admission.status != Status::ok) return admission.status;
    if (admission.output_size > packet.output.size()) {
        needed = admission.output_size;
        return Status::output_too_small;
    }
    packet.output = packet.output.first(admission.output_size);
    packet.data = inputs[0].data();
    packet.mac = inputs[2].data();
    expect_key(cipher_keys_, packet.parameters.cipher_key);
    expect_key(integrity_keys_, packet.parameters.integrity_key);
    return Status::ok;
}

std::size_t PacketOperation::find_keys(const Batch& batch, std::span<Packet> packets) const {
    std::size_t kept = 0;
    for (Packet& packet : packets) {
        Status status = find_key(cipher_keys_, packet.parameters.cipher_key, packet.cipher_key);
        if (status == Status::ok)
            status = find_key(integrity_keys_, packet.parameters.integrity_key, packet.integrity_key);
        if (status != Status::ok) [[unlikely]] {
            batch.settle(packet.index, status, 0);
        } else if (Packet& place = packets[kept++]; &place != &packet) {
            place = packet;
        }
    }
    return kept;
}

std::size_t PacketOperation::take(const Batch& batch, std::size_t& next, std::size_t end,
                                  std::span<Packet> packets) const {
    std::size_t taken = 0;
    std::size_t index = next;
    for (; index < end && taken < packets.size(); index++) {
        if (batch.is_resumable && batch.statuses[index] != Batch::unsettled) continue;
        std::size_t needed = 0;
        packets[taken].index = index;
        if (const Status status = admit_packet(batch, packets[taken], needed); status != Status::ok) [[unlikely]] {
            batch.settle(index, status, needed);
        } else {
            taken++;
        }
    }
    next = index;
    return find_keys(batch, packets.first(taken));
}

bool PacketOperation::accepts(const Packet& packet, const std::uint8_t* received, const std::uint8_t* computed) const {
    return is_null(integrity_) ||
           same_secrets({received, packet.parameters.mac_size}, {computed, packet.parameters.mac_size});
}

std::shared_ptr<Worker> PacketOperation::worker() const { return std::make_shared<PacketWorker>(*this); }

std::size_t usual_packet_size(const Batch& batch) {
    // A prime, so that the sample does not fall in step with a pattern in the sizes.
    const std::size_t samples = std::min<std::size_t>(batch.count, 31);
    std::size_t total = 0;
    for (std::size_t sample = 0; sample < samples; sample++) {
        ByteView data;
        find_input(batch, 0, sample * batch.count / samples, data);
        total += std::min(data.size(), max_packet_size);
    }
    return total / std::max<std::size_t>(samples, 1);
}

// The usual packet has 1,500 bytes, and any packet costs as much as some 150 more would.
double PacketOperation::weight(const Batch& batch) const {
    return static_cast<double>(usual_packet_size(batch) + 150) / 1650;
}

std::shared_ptr<void> PacketOperation::hold() const {
    struct Held {
        std::array<std::shared_ptr<KeyRing>, 2> rings;
        std::array<std::optional<KeyRing::Hold>, 2> holds;
    };
    const auto held = std::make_shared<Held>();
    held->rings = {cipher_keys_.ring, integrity_keys_.ring};
    for (std::size_t i = 0; i < held->rings.size(); i++) {
        if (held->rings[i]) held->holds[i].emplace(*held->rings[i]);
    }
    return held;
}

bool PacketOperation::works_in_place(const Batch& batch) const {
    const ByteView input = batch.inputs[0].slots.buffer;
    const ByteView output = batch.output.slots.buffer;
    const std::less<> is_before;
    return is_before(input.data(), output.data() + output.size()) &&
           is_before(output.data(), input.data() + input.size());
}

} // namespace clhsm::host
