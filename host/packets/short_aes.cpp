#include "host/packets/short_aes.h"

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

namespace clhsm::host {

#ifndef __x86_64__

std::unique_ptr<ShortAes> make_short_aes() { return nullptr; }

#else

namespace {

// A column with one stride, whose bounds are checked once for a whole range.
template <class Byte>
struct Strided {
    Byte* start;
    std::size_t stride;

    explicit Strided(const Slots<Byte>& slots) : start(slots.buffer.data()), stride(slots.stride) {}

    static bool suits(const Slots<Byte>& slots, Range range) {
        std::span<Byte> last;
        return slots.offsets == nullptr && !slots.repeats && slots.find(range.end - 1, nullptr, last);
    }

    bool find(std::size_t item, const std::uint32_t* length, std::span<Byte>& found) const {
        found = {start + item * stride, length != nullptr ? *length : stride};
        return found.size() <= stride;
    }
};

template <class T>
T field_at(const std::uint8_t* parameters, std::size_t offset) {
    T value;
    std::memcpy(&value, parameters + offset, sizeof value);
    return value;
}

class AesInstructions final : public ShortAes {
public:
    std::string name() const override { return "AES instructions"; }

    bool takes(Algorithm algorithm, std::uint32_t bits) const override {
        return (algorithm == Algorithm::nea2 || algorithm == Algorithm::nea5) && bits <= 8 * longest;
    }

    [[gnu::target("aes")]] void run(Algorithm algorithm, std::span<const Work> works) override {
        for (const Work& work : works) {
            const __m128i iv = load(work.iv.data());
            algorithm == Algorithm::nea2 ? cipher<10>(*work.key, iv, {work.from, work.size()}, work.to)
                                         : cipher<14>(*work.key, iv, {work.from, work.size()}, work.to);
        }
    }

    std::size_t run_ordinary(const PacketOperation& operation, const Batch& batch, Range range) override {
        const InputColumn& parameters = batch.inputs[1];
        if (!Strided<const std::uint8_t>::suits(parameters.slots, range) || parameters.lengths != nullptr ||
            parameters.slots.stride != sizeof(PacketParameters))
            return range.begin;
        const bool is_nea2 = operation.cipher() == Algorithm::nea2;
        if (Strided<const std::uint8_t>::suits(batch.inputs[0].slots, range) &&
            Strided<std::uint8_t>::suits(batch.output.slots, range))
            return is_nea2 ? run_range<10, Strided>(operation, batch, range)
                           : run_range<14, Strided>(operation, batch, range);
        return is_nea2 ? run_range<10, Slots>(operation, batch, range) : run_range<14, Slots>(operation, batch, range);
    }

    void wipe_traces() override { wipe(last_.data(), last_.size()); }

private:
    static constexpr std::size_t keys_ahead = 8;
    static constexpr std::size_t side_by_side = 4;

    static __m128i load(const std::uint8_t* bytes) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)); }
    static void store(std::uint8_t* bytes, __m128i block) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), block);
    }
    static __m128i block_of(std::uint64_t first, std::uint64_t second) {
        return _mm_set_epi64x(static_cast<long long>(second), static_cast<long long>(first));
    }

    // Both IVs end with a counter that starts at zero.
    template <std::size_t rounds>
    [[gnu::target("aes"), gnu::always_inline]] inline void cipher(const PacketKey& expanded, __m128i iv, ByteView input,
                                                                  std::uint8_t* output) {
        const std::uint8_t* key = expanded.schedule.data();
        const __m128i start = _mm_xor_si128(iv, load(key));
        const std::size_t size = input.size();
        for (std::size_t at = 0; at < size; at += last_.size()) {
            const auto counter = static_cast<int>(__builtin_bswap32(static_cast<std::uint32_t>(at / 16)));
            const __m128i first = _mm_xor_si128(start, _mm_set_epi32(counter, 0, 0, 0));
            __m128i stream[side_by_side]; // NOLINT(modernize-avoid-c-arrays): a template would drop its alignment
#pragma GCC unroll 4
            for (std::size_t i = 0; i < side_by_side; i++)
                stream[i] = _mm_xor_si128(first, _mm_set_epi32(static_cast<int>(i << 24), 0, 0, 0));
#pragma GCC unroll 14
            for (std::size_t round = 1; round <= rounds; round++) {
                const __m128i round_key = load(key + 16 * round);
#pragma GCC unroll 4
                for (__m128i& block : stream)
                    block =
                        round < rounds ? _mm_aesenc_si128(block, round_key) : _mm_aesenclast_si128(block, round_key);
            }
            const bool is_whole = at + last_.size() <= size;
            const std::uint8_t* from = input.data() + at;
            std::uint8_t* to = output + at;
#pragma GCC unroll 4
            for (std::size_t i = 0; i < side_by_side; i++) {
                if (is_whole || at + 16 * i + 16 <= size) {
                    store(to + 16 * i, _mm_xor_si128(stream[i], load(from + 16 * i)));
                } else {
                    store(&last_[16 * i], stream[i]);
                }
            }
        }
        for (std::size_t at = size / 16 * 16; at < size; at++) output[at] = input[at] ^ last_[at % last_.size()];
    }

    // An ordinary packet is one that PacketOperation admits, with whole bytes and no extra IV.
    template <std::size_t rounds, template <class> class Column>
    [[gnu::target("aes"), gnu::flatten]] std::size_t run_range(const PacketOperation& operation, const Batch& batch,
                                                               Range range) {
        // Copies, which no write to a packet can be taken to change.
        const Column<const std::uint8_t> inputs(batch.inputs[0].slots);
        const Column<std::uint8_t> outputs(batch.output.slots);
        const std::uint32_t* lengths = batch.inputs[0].lengths;
        const std::uint64_t usual_key = operation.usual_cipher_key();
        KeyRing& ring = *operation.ring_for(operation.cipher());
        const std::uint8_t* given = batch.inputs[1].slots.buffer.data() + range.begin * sizeof(PacketParameters);
        for (std::size_t index = range.begin; index < range.end; index++, given += sizeof(PacketParameters)) {
            if (index + keys_ahead < range.end)
                ring.prefetch<rounds>(field_at<std::uint64_t>(given, keys_ahead * sizeof(PacketParameters)));
            const auto id = field_at<std::uint64_t>(given, offsetof(PacketParameters, cipher_key));
            const auto bits = field_at<std::uint32_t>(given, offsetof(PacketParameters, bits));
            // BEARER, DIRECTION, the header's size and the MAC's, and then twelve bytes that must be clear.
            const auto small = field_at<std::uint64_t>(given, offsetof(PacketParameters, bearer));
            const auto last = field_at<std::uint64_t>(given, offsetof(PacketParameters, bearer) + 8);
            ByteView data;
            ByteSpan output;
            if (((small & ~std::uint64_t{0xffff011f}) | last | bits % 8) != 0 ||
                !inputs.find(index, lengths != nullptr ? lengths + index : nullptr, data) ||
                !outputs.find(index, nullptr, output) ||
                (batch.is_resumable && batch.statuses[index] != Batch::unsettled)) [[unlikely]]
                return index;
            const std::size_t size = bits != 0 ? bits / 8 : data.size();
            const std::size_t clear = small >> 16 & 0xff;
            const PacketKey* key = ring.find_recent(id != 0 ? id : usual_key);
            if (size > std::min({data.size(), output.size(), max_packet_size}) || clear > size || key == nullptr)
                [[unlikely]]
                return index;

            // As make_iv does, but in registers: a block that is stored in halves is slow to load.
            const std::uint64_t count =
                __builtin_bswap32(field_at<std::uint32_t>(given, offsetof(PacketParameters, count)));
            const std::uint64_t channel = (small & 31) << 1 | (small >> 8 & 1);
            const __m128i iv = rounds == 10 ? block_of(count | channel << 34, 0) : block_of(channel << 8, count);
            for (std::size_t at = 0; at < clear; at++) output[at] = data[at];
            cipher<rounds>(*key, iv, data.subspan(clear, size - clear), output.data() + clear);
            batch.settle(index, Status::ok, size);
        }
        return range.end;
    }

    std::array<std::uint8_t, 16 * side_by_side> last_{}; // the key stream past the last whole block
};

} // namespace

std::unique_ptr<ShortAes> make_short_aes() {
    return __builtin_cpu_supports("aes") ? std::make_unique<AesInstructions>() : nullptr;
}

#endif

} // namespace clhsm::host
