#include "host/packets/packet_host.h"

#include "host/crypto/library.h"
#include "host/native/builds.h"
#include "host/packets/host_kernels.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

// The places may be the same, but do not overlap otherwise.
void carry_over(const std::uint8_t* from, std::size_t size, std::uint8_t* to) {
    if (size != 0 && from != to) std::memmove(to, from, size);
}

} // namespace

PacketHost::PacketHost(const Means& means) {
    if (auto instructions = means.uses_openssl ? make_short_aes() : nullptr) {
        short_aes_ = instructions.get();
        implementations_.push_back(std::move(instructions));
    }
    if (auto library = means.uses_ipsec_mb ? make_ipsec_mb() : nullptr) implementations_.push_back(std::move(library));
    if (means.uses_openssl) implementations_.push_back(make_openssl_aes());
    implementations_.push_back(make_host_kernels(means.instructions));
}

std::size_t PacketHost::implementation_for(Algorithm algorithm, std::uint32_t bits) const {
    std::size_t index = 0;
    while (!implementations_[index]->takes(algorithm, bits)) index++;
    return index;
}

std::string PacketHost::describe(const PacketOperation& operation) const {
    std::string names;
    for (const Algorithm algorithm : {operation.cipher(), operation.integrity()}) {
        const std::string name =
            is_null(algorithm) ? "" : implementations_[implementation_for(algorithm, 8 * usual_data_size)]->name();
        if (!name.empty() && name != names) append_item(names, " and ", name);
    }
    return names.empty() ? "no algorithm" : names;
}

// A library takes all lengths from a bit up to some limit, so two questions usually settle a group.
void PacketHost::compute(Algorithm algorithm, std::span<Work> works) {
    const auto [shortest, longest] =
        std::minmax_element(works.begin(), works.end(), [](const Work& a, const Work& b) { return a.bits < b.bits; });
    const std::size_t first = implementation_for(algorithm, shortest->bits);
    if (first == implementation_for(algorithm, longest->bits)) return implementations_[first]->run(algorithm, works);
    for (const auto& implementation : implementations_) {
        const auto rest = std::partition(works.begin(), works.end(),
                                         [&](const Work& work) { return implementation->takes(algorithm, work.bits); });
        if (rest != works.begin()) implementation->run(algorithm, {works.begin(), rest});
        works = {rest, works.end()};
    }
}

void PacketHost::cipher(Algorithm algorithm, std::span<const Packet> packets) {
    const IvForm form = facts_of(algorithm).iv;
    for (std::size_t i = 0; i < packets.size(); i++) {
        const Packet& packet = packets[i];
        const std::uint32_t clear = is_null(algorithm) ? packet.size() : packet.parameters.header_size;
        carry_over(packet.data, clear, packet.output.data());
        works_[i] = {packet.data + clear, packet.output.data() + clear, packet.cipher_key,
                     packet.parameters.bits - 8 * clear, make_iv(form, false, packet.parameters)};
    }
    if (!is_null(algorithm)) compute(algorithm, std::span(works_).first(packets.size()));
    for (const Packet& packet : packets) {
        if (packet.parameters.bits % 8 != 0) packet.output.back() &= last_byte_mask(packet.parameters.bits);
    }
}

void PacketHost::sign(Algorithm algorithm, std::span<const Packet> packets) {
    if (is_null(algorithm)) return macs_.fill({});
    const IvForm form = facts_of(algorithm).iv;
    for (std::size_t i = 0; i < packets.size(); i++) {
        const Packet& packet = packets[i];
        works_[i] = {packet.data, macs_[i].data(), packet.integrity_key, packet.parameters.bits,
                     make_iv(form, true, packet.parameters)};
    }
    compute(algorithm, std::span(works_).first(packets.size()));
}

void PacketHost::protect(const PacketOperation& operation, std::span<Packet> packets) {
    sign(operation.integrity(), packets);
    for (std::size_t i = 0; i < packets.size(); i++) {
        Packet& packet = packets[i];
        carry_over(packet.data, packet.size(), packet.output.data());
        std::copy_n(macs_[i].begin(), packet.parameters.mac_size, packet.output.data() + packet.size());
        packet.data = packet.output.data();
        packet.parameters.bits += 8U * packet.parameters.mac_size;
    }
    cipher(operation.cipher(), packets);
}

void PacketHost::unprotect(const PacketOperation& operation, std::span<Packet> packets) {
    std::size_t size = 0;
    for (const Packet& packet : packets) size += packet.size();
    std::uint8_t* next = deciphered_.take(size);
    std::array<ByteSpan, max_works> destinations;
    for (std::size_t i = 0; i < packets.size(); i++) {
        destinations[i] = std::exchange(packets[i].output, {next, packets[i].size()});
        next += packets[i].size();
    }
    cipher(operation.cipher(), packets);
    for (std::size_t i = 0; i < packets.size(); i++) {
        packets[i].data = std::exchange(packets[i].output, destinations[i]).data();
        packets[i].parameters.bits -= 8U * packets[i].parameters.mac_size;
    }
    sign(operation.integrity(), packets);
    for (std::size_t i = 0; i < packets.size(); i++) {
        const Packet& packet = packets[i];
        if (operation.accepts(packet, packet.data + packet.size(), macs_[i].data())) {
            carry_over(packet.data, packet.size(), packet.output.data());
        } else {
            statuses_[i] = Status::bad_mac;
        }
    }
}

void PacketHost::run_group(const PacketOperation& operation, std::span<Packet> packets) {
    std::fill_n(statuses_.begin(), packets.size(), Status::ok);
    if (operation.use() == PacketUse::cipher) return cipher(operation.cipher(), packets);
    if (operation.use() == PacketUse::protect) return protect(operation, packets);
    if (operation.use() == PacketUse::unprotect) return unprotect(operation, packets);
    sign(operation.integrity(), packets);
    for (std::size_t i = 0; i < packets.size(); i++) {
        carry_over(macs_[i].data(), packets[i].output.size(), packets[i].output.data());
        if (operation.use() == PacketUse::verify && !operation.accepts(packets[i], packets[i].mac, macs_[i].data()))
            statuses_[i] = Status::bad_signature;
    }
}

void PacketHost::wipe_traces() {
    for (const auto& implementation : implementations_) implementation->wipe_traces();
    deciphered_.wipe_used();
    wipe(macs_.data(), sizeof macs_);
}

void PacketHost::run(const PacketOperation& operation, const Batch& batch, Supply& supply) {
    const std::shared_ptr<void> hold = operation.hold();
    const bool is_short =
        short_aes_ != nullptr && operation.use() == PacketUse::cipher &&
        short_aes_->takes(operation.cipher(), static_cast<std::uint32_t>(8 * usual_packet_size(batch)));
    try {
        for (Range range; supply.claim(is_short ? 8 * max_works : max_works, range);) {
            for (std::size_t next = range.begin; next < range.end;) {
                if (is_short) next = short_aes_->run_ordinary(operation, batch, {next, range.end});
                const std::size_t count = operation.take(batch, next, range.end, packets_);
                if (count != 0) run_group(operation, std::span(packets_).first(count));
                for (std::size_t i = 0; i < count; i++)
                    batch.settle(packets_[i].index, statuses_[i],
                                 statuses_[i] == Status::ok ? packets_[i].output.size() : 0);
            }
        }
    } catch (...) {
        wipe_traces();
        throw;
    }
    wipe_traces();
}

Status PacketHost::run_one(const PacketOperation& operation, const Packet& packet) {
    packets_[0] = packet;
    run_group(operation, std::span(packets_).first(1));
    wipe_traces();
    return statuses_[0];
}

std::string PacketHosts::means_for(const Operation& operation) {
    const std::string means = borrow()->describe(dynamic_cast<const PacketOperation&>(operation));
    return (means == host_kernels_name(means_.instructions) ? "native: " : "openssl: ") + means;
}

void PacketHosts::run_items(const Batch& batch, Supply& supply, std::size_t threads) {
    const auto& operation = dynamic_cast<const PacketOperation&>(*batch.operation);
    // Waking a helper takes about as long.
    constexpr Seconds worth_a_thread(50e-6);
    const Seconds each = operation.pipeline() != nullptr ? operation.pipeline()->costs.openssl_time : Seconds(0.1e-6);
    const double helpers = each * operation.weight(batch) * static_cast<double>(supply.expected()) / worth_a_thread;
    pool_.run(std::min({threads, static_cast<std::size_t>(helpers) + 1, divide_up(supply.expected(), max_works)}), [&] {
        const ErrorQueueScope errors;
        borrow()->run(operation, batch, supply);
    });
}

} // namespace clhsm::host
