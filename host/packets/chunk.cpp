#include "host/packets/chunk.h"

#include "support/streaming_copy.h"

namespace clhsm::host {
namespace {

constexpr std::size_t block = 16;

constexpr std::uint32_t whole_blocks(std::size_t size) { return static_cast<std::uint32_t>(round_up(size, block)); }

} // namespace

PacketChunk::Capacity::Capacity(std::size_t item_limit)
    : items(item_limit), bytes(std::max(item_limit * bytes_per_item, 2 * max_packet_size)) {}

PacketChunk::PacketChunk(const Capacity& limits, std::uint8_t* input, const std::uint8_t* output, PacketOrder* orders)
    : limits_(limits),
      input_(input),
      output_(output),
      orders_(orders),
      packets_(limits.items),
      outputs_(limits.items) {}

void PacketChunk::reset() {
    count_ = admitted_ = next_ = 0;
    claimed_ = {};
}

// A packet's room in the output: its MAC, and then its header, which ends where a block starts, and the rest.
std::size_t PacketChunk::room_for(const Packet& packet) const {
    const std::size_t header = packet.parameters.header_size;
    return (is_null(integrity_) ? 0 : block) +
           (is_null(cipher_) ? 0
                             : whole_blocks(header) +
                                   whole_blocks(std::max<std::size_t>(packet.size(), packet.output.size()) - header));
}

bool PacketChunk::fill(const Batch& batch, Supply& supply, std::size_t most) {
    const auto& operation = static_cast<const PacketOperation&>(*batch.operation);
    use_ = operation.use();
    cipher_ = operation.cipher();
    integrity_ = operation.integrity();

    std::copy(packets_.data() + count_, packets_.data() + admitted_, packets_.data());
    admitted_ -= count_;
    count_ = 0;
    while (admitted_ == 0) {
        if (next_ == claimed_.end) {
            const bool has_more = supply.claim(std::min(most, limits_.items), claimed_);
            next_ = claimed_.begin;
            if (!has_more) return false;
        }
        admitted_ = operation.take(batch, next_, claimed_.end, packets_);
    }

    // The kernels read a little past the last input.
    for (data_size_ = output_size_ = 0; count_ < admitted_; count_++) {
        const Packet& packet = packets_[count_];
        if (std::max(data_size_ + packet.size(), output_size_ + room_for(packet)) + 2 * block > limits_.bytes) break;
        outputs_[count_] = static_cast<std::uint32_t>(output_size_);
        data_size_ += packet.size();
        output_size_ += room_for(packet);
    }

    steps_.clear();
    for (const Algorithm algorithm : {cipher_, integrity_}) {
        if (!is_null(algorithm)) steps_.push_back({algorithm, sharers_for(algorithm, count_, data_size_)});
    }
    return true;
}

ByteView PacketChunk::input_in_place() const {
    const std::uint8_t* first = packets_[0].data;
    const std::uint8_t* last = first;
    for (const Packet& packet : packets()) {
        first = std::min(first, packet.data);
        last = std::max(last, packet.data + packet.size());
    }
    const ByteView all(first, last);
    return all.size() <= data_size_ + data_size_ / 2 ? all : ByteView();
}

void PacketChunk::order(std::size_t position, std::uint32_t from, std::uint32_t to) {
    const Packet& packet = packets_[position];
    const PacketParameters& parameters = packet.parameters;
    PacketOrder* next = orders_ + position;
    const auto add = [&](Algorithm algorithm, const PacketKey& key, PacketOrder made) {
        const AlgorithmFacts& facts = facts_of(algorithm);
        made.key = static_cast<std::uint32_t>(key.slot * facts.kernel_key_size / 4);
        std::memcpy(made.iv, make_iv(facts.iv, is_mac(algorithm), parameters).data(), sizeof made.iv);
        *next = made;
        next += count_;
    };

    const std::uint32_t header = parameters.header_size;
    const std::uint32_t body = to + whole_blocks(is_null(integrity_) ? 0 : block) + whole_blocks(header);
    if (!is_null(cipher_)) {
        // To protect, the keystream goes on past the data, and the host adds the MAC to it.
        const auto size = static_cast<std::uint32_t>(std::max<std::size_t>(packet.size(), packet.output.size()));
        add(cipher_, *packet.cipher_key,
            {from + header, parameters.bits - 8 * header, body, size - header, header, 0, {}});
    }
    if (is_null(integrity_)) return;
    const bool unprotects = use_ == PacketUse::unprotect;
    add(integrity_, *packet.integrity_key,
        {unprotects && !is_null(cipher_) ? body - header : from,
         parameters.bits - (unprotects ? 8U * parameters.mac_size : 0),
         to,
         block,
         0,
         0,
         {}});
}

ByteView PacketChunk::arrange(ByteView in_place) {
    std::size_t staged = 0;
    for (std::size_t position = 0; position < count_; position++) {
        const Packet& packet = packets_[position];
        const std::size_t from = in_place.empty() ? staged : static_cast<std::size_t>(packet.data - in_place.data());
        if (in_place.empty()) std::copy_n(packet.data, packet.size(), input_ + staged);
        staged += packet.size();
        order(position, static_cast<std::uint32_t>(from),
              static_cast<std::uint32_t>(limits_.input_bytes() + outputs_[position]));
    }
    return in_place.empty() ? ByteView(input_, staged) : in_place;
}

Status PacketChunk::result_at(const PacketOperation& operation, std::size_t position, ByteSpan output) const {
    static constexpr std::array<std::uint8_t, max_mac_size> null_mac{};
    const Packet& packet = packets_[position];
    const std::uint8_t* room = output_ + outputs_[position];
    const std::uint8_t* mac = is_null(integrity_) ? null_mac.data() : room;
    if (use_ == PacketUse::verify)
        return operation.accepts(packet, packet.mac, mac) ? Status::ok : Status::bad_signature;

    const std::size_t header = packet.parameters.header_size;
    const std::uint8_t* text = use_ == PacketUse::sign ? mac
                               : is_null(cipher_)
                                   ? packet.data
                                   : room + (is_null(integrity_) ? 0 : block) + whole_blocks(header) - header;
    if (use_ == PacketUse::unprotect && !operation.accepts(packet, text + output.size(), mac)) return Status::bad_mac;
    const std::size_t size = use_ == PacketUse::protect ? packet.size() : output.size();
    if (text != output.data()) copy_past_cache({text, size}, output.data());
    for (std::size_t i = size; i < output.size(); i++)
        output[i] = mac[i - size] ^ (is_null(cipher_) ? std::uint8_t{0} : text[i]);
    if (use_ == PacketUse::cipher && size != 0) output.back() &= last_byte_mask(packet.parameters.bits);
    return Status::ok;
}

void PacketChunk::deliver(const Batch& batch) const {
    const auto& operation = static_cast<const PacketOperation&>(*batch.operation);
    for (std::size_t position = 0; position < count_; position++) {
        const Packet& packet = packets_[position];
        // Neither side is in any cache, and a processor does not look ahead from one packet to the next by itself.
        if (const std::size_t ahead = position + 2; ahead < count_) {
            const ByteSpan next = packets_[ahead].output;
            for (std::size_t at = 0; at < next.size(); at += cache_line)
                __builtin_prefetch(output_ + outputs_[ahead] + at, 0, 2);
            prefetch_for_copy(next);
        }
        const Status status = result_at(operation, position, packet.output);
        batch.settle(packet.index, status, status == Status::ok ? packet.output.size() : 0);
    }
    finish_copies();
}

} // namespace clhsm::host
