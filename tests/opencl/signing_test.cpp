#include "host/core/chunk.h"
#include "host/core/example_batch.h"
#include "host/error.h"
#include "host/native/builds.h"
#include "host/operations/ecdsa_signing.h"
#include "opencl/base/contract.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/integer.h"

namespace clhsm::test {
namespace {

using namespace host;

EcdsaSign signing(SignedData kind, ByteView key) { return {kind, EcKey::from_private(Curve::p256, key)}; }

// What the documented nonce gives in the reference's own arithmetic. OpenSSL must accept it too.
Example expected(SignedData kind, ByteView key, const Bytes& data, const Bytes& random) {
    Bytes digest = kind == SignedData::digest ? data : Hasher(Hash::sha256).update(data).finish();
    const Bytes e = Integer::from(ByteView(digest).first(std::min<std::size_t>(digest.size(), 32))).bytes();
    const auto half = [&](std::uint8_t counter) {
        return Hasher(Hash::sha256).update(join({key, random, e, Bytes{counter}})).finish();
    };
    reference::Ecdsa ecdsa;
    const Bytes signature = ecdsa.sign(key, (Integer::from(join({half(0), half(1)})) % p256_order()).bytes(), e);
    digest.reserve(1); // OpenSSL takes no null digest
    CHECK(ecdsa.verify(reference::public_key(Scheme::profile_b, key), digest, signature));
    return {{data, random}, Status::ok, signature};
}

// One item in the host's kernels, a stage at a time.
struct SteppedItem {
    static constexpr std::size_t row_words = CLHSM_ROW_ALIGNMENT;
    // As in opencl/curve/ecdsa_signing.h.
    static constexpr std::size_t quotient_row = 18;
    static constexpr std::size_t nonce_row = 26;

    SteppedItem(const Operation& operation, const Example& example)
        : pipeline(*operation.pipeline()),
          batch(operation, {&example, 1}, 1),
          chunk(batch.batch(), layout, memory.data(), destinations) {
        WholeSupply supply(1);
        chunk.fill(supply, 1);
        for (std::size_t column = 0; column < chunk.columns(); column++) chunk.stage(column);
    }

    void run(std::size_t first, std::size_t end, NativeTarget target = runnable_native_builds().front().target) {
        run_native_stages(pipeline.stages.subspan(first, end - first), target,
                          {chunk.part<std::uint32_t>(layout.places), chunk.part(layout.input),
                           chunk.part<std::uint32_t>(layout.verdicts), chunk.part(layout.output), scratch.data(),
                           chunk.part<std::uint32_t>(layout.key), table, 1, chunk.columns()});
    }

    std::uint32_t& word(std::size_t row) { return scratch.at(row * row_words); }

    // "withheld", "right" or "wrong".
    std::string outcome(const Example& example) const {
        if (*chunk.part<std::uint32_t>(layout.verdicts) == CLHSM_VERDICT_OK)
            return same_bytes(chunk.output_at(0), example.output) ? "right" : "wrong";
        CHECK_THROWS_AS(chunk.deliver(), WrongAnswer);
        return same_bytes(chunk.output_at(0), Bytes(64)) ? "withheld" : "wrong";
    }

    const Pipeline& pipeline;
    const std::uint32_t* table = pipeline.table().data();
    ExampleBatch batch;
    ChunkLayout layout{1, pipeline};
    Bytes memory = Bytes(layout.block_size);
    alignas(64) std::array<std::uint32_t, CLHSM_SCRATCH_ROWS * row_words> scratch{};
    Chunk::Destinations destinations;
    Chunk chunk;
};

} // namespace

TEST_CASE("Signatures have the documented nonce, for digests and messages of any length", "[kernels]") {
    auto random = seeded(31);
    for (const SignedData kind : {SignedData::digest, SignedData::sha256_message}) {
        for (const Bytes& key : {random_bytes(random, 32), Integer(1).bytes(), (p256_order() - 1).bytes()}) {
            std::vector<Example> examples;
            for (const std::size_t size : {0UL, 1UL, 20UL, 31UL, 32UL, 33UL, 55UL, 56UL, 64UL, 120UL, 1000UL})
                examples.push_back(expected(kind, key, random_bytes(random, size), random_bytes(random, 32)));
            for (const Bytes& data : {Bytes(32), Bytes(32, 0xff), p256_order().bytes()})
                examples.push_back(expected(kind, key, data, Bytes(32)));
            check_everywhere(signing(kind, key), examples);
        }
        const Bytes key = random_bytes(random, 32);
        check_everywhere(signing(kind, key), std::array{expected(kind, key, random_bytes(random, 65536), Bytes(32)),
                                                        Example{{Bytes(65537), Bytes(32)}, Status::bad_length}});
    }
}

TEST_CASE("The generator's multiple is right for nonces that no hash would give", "[kernels]") {
    const Bytes key = Integer(5).bytes();
    const EcdsaSign operation = signing(SignedData::digest, key);
    const Example example = expected(SignedData::digest, key, Bytes(32, 1), Bytes(32, 2));
    const Integer n = p256_order();
    std::vector<Integer> nonces{1, 2, 3, 63, 64, 65, n - 1, n - 2, n >> 1, (n >> 1) + 1};
    for (const int bits : {6, 126, 252, 253, 255}) nonces.insert(nonces.end(), {two_to(bits) - 1, two_to(bits) + 1});
    // The last addition of this one is a doubling.
    nonces.push_back(15 * two_to(253) - n);
    for (const NativeBuild& build : runnable_native_builds()) {
        for (const Integer& nonce : nonces) {
            SteppedItem item(operation, example);
            item.run(0, 1, build.target);
            for (std::size_t k = 0; k < 8; k++)
                item.word(SteppedItem::nonce_row + k) =
                    static_cast<std::uint32_t>(BN_get_word(((nonce >> static_cast<int>(32 * k)) % two_to(32)).get()));
            item.run(1, 3, build.target);
            Integer x;
            for (std::size_t k = 8; k-- > 0;) x = (x << 32) + item.word(SteppedItem::quotient_row + k);
            CHECK(to_hex(x.bytes()) == to_hex(p256_combination(nonce, 0, point_with_x(5))).substr(2, 64));
        }
    }
}

TEST_CASE("No bit that flips between two stages of signing lets a wrong signature out", "[kernels]") {
    auto random = seeded(32);
    const Bytes key = random_bytes(random, 32);
    const EcdsaSign operation = signing(SignedData::digest, key);
    const Example example = expected(SignedData::digest, key, random_bytes(random, 32), random_bytes(random, 32));
    const std::size_t stages = operation.pipeline()->stages.size();
    std::map<std::string, int> outcomes;
    const auto try_fault = [&](std::size_t stage, const std::function<std::uint32_t&(SteppedItem&)>& place) {
        SteppedItem item(operation, example);
        item.run(0, stage);
        place(item) ^= 1U << random() % 32;
        item.run(stage, stages);
        INFO("before stage " << stage);
        const std::string outcome = item.outcome(example);
        CHECK(outcome != "wrong");
        outcomes[outcome]++;
    };
    constexpr std::size_t last_check_of_s = 5;
    constexpr std::size_t s_row = 42;
    for (std::size_t stage = 0; stage < stages; stage++) {
        // A bit of the finished s is as public as one that flips in the caller's buffer, and tells nothing of the key.
        for (std::size_t row = 0; row < (stage <= last_check_of_s ? CLHSM_SCRATCH_ROWS : s_row); row++)
            try_fault(stage, [&](SteppedItem& item) -> std::uint32_t& { return item.word(row); });
        for (std::size_t word = 0; word < 16; word++)
            try_fault(stage, [&](SteppedItem& item) -> std::uint32_t& {
                return item.chunk.part<std::uint32_t>(item.layout.key)[word];
            });
    }
    CHECK((outcomes["withheld"] > 200 && outcomes["right"] > 100));
}

TEST_CASE("A damaged table lets no wrong signature out, though both halves read it", "[kernels]") {
    auto random = seeded(33);
    const Bytes key = random_bytes(random, 32);
    const EcdsaSign operation = signing(SignedData::digest, key);
    const Example example = expected(SignedData::digest, key, random_bytes(random, 32), random_bytes(random, 32));
    const std::span<const std::uint32_t> sound = operation.pipeline()->table();
    constexpr std::size_t entry_words = 16;
    constexpr std::size_t window_words = entry_words << (CLHSM_SIGNING_WINDOW_BITS - 1);
    for (std::size_t window = 0; window < CLHSM_WINDOWS(CLHSM_SIGNING_WINDOW_BITS); window++) {
        // Its entries are still points of the curve, but each is its neighbour's.
        std::vector<std::uint32_t> table(sound.begin(), sound.end());
        std::uint32_t* start = &table[window * window_words];
        std::rotate(start, start + entry_words, start + window_words);
        SteppedItem item(operation, example);
        item.table = table.data();
        item.run(0, item.pipeline.stages.size());
        CHECK(item.outcome(example) == "withheld");
    }
}

} // namespace clhsm::test
