#include "host/core/chunk.h"
#include "host/core/example_batch.h"
#include "host/error.h"
#include "host/kernels/curves.h"
#include "host/operations/catalogue.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/token.h"

#include <cfenv>
#include <future>
#include <set>

namespace clhsm::test {
namespace {

using namespace host;

// Profile A with its division left out, as a driver that silently computes the wrong thing.
class Miscompiled final : public EciesDecrypt {
public:
    Miscompiled() : EciesDecrypt(EcKey::from_private(Curve::x25519, test_key(Scheme::profile_a)), {}) {}
    Secret kernel_key() const override {
        return suci_operation(Scheme::profile_a, test_key(Scheme::profile_a)).kernel_key();
    }

    const Pipeline* pipeline() const override {
        static constexpr std::array<Stage, 2> stages{{{&kernels::x25519_agree}, {&kernels::suci_open}}};
        static constexpr Pipeline broken{
            .name = "broken", .stages = stages, .known = [](const Pipeline& /*self*/) {
                return KnownAnswers{std::make_unique<Miscompiled>(), suci_a_pipeline.known_answers().examples};
            }};
        return &broken;
    }
};

} // namespace

TEST_CASE("A GPU is among the back ends", "[gpu]") {
    const auto is_gpu = [](const TestBackend& target) { return target.backend->kind() == "gpu"; };
    if (std::none_of(all_backends().begin(), all_backends().end(), is_gpu))
        SKIP_TEST("there is no GPU, so no test ran on one");
    for (const TestBackend& target : all_backends()) {
        for (const Pipeline* pipeline : all_pipelines()) CHECK(target.backend->self_test(*pipeline) == std::string());
    }
}

TEST_CASE("An OpenCL device is among the back ends", "[kernels]") {
    const auto is_opencl = [](const TestBackend& target) {
        return target.backend->kind() == "cpu" || target.backend->kind() == "gpu";
    };
    const bool is_limited = !environment("CLHSM_TEST_BACKEND").empty();
    CHECK((is_limited || std::any_of(all_backends().begin(), all_backends().end(), is_opencl)));
}

TEST_CASE("Batches are right at sizes around every lane, work-group and chunk boundary", "[kernels]") {
    auto random = seeded(1);
    const Bytes key = random_bytes(random, 32);
    // A prime number of distinct items, so that a result in the wrong place shows.
    const std::vector<std::size_t> lengths = sizes_up_to(37);
    const auto profile_a = random_sucis(Scheme::profile_a, key, lengths, random);
    const auto profile_b = random_sucis(Scheme::profile_b, key, lengths, random);
    const auto signatures = random_signatures(SignedData::digest, lengths, random);
    for (const TestBackend& target : all_backends()) {
        std::set<std::size_t> sizes{0, 1};
        for (const std::size_t boundary : target.boundaries) sizes.insert({boundary - 1, boundary, boundary + 1});
        for (const std::size_t size : sizes) {
            check_on(target, suci_operation(Scheme::profile_a, key), profile_a, size);
            check_on(target, suci_operation(Scheme::profile_b, key), profile_b, size);
            check_on(target, EcdsaVerify(SignedData::digest), signatures, size);
        }
    }
}

TEST_CASE("Threads with different keys share a back end", "[kernels]") {
    for (const TestBackend& target : all_backends()) {
        std::vector<std::future<std::string>> faults;
        for (std::uint64_t thread = 0; thread < 6; thread++) {
            faults.push_back(std::async(std::launch::async, [&, thread] {
                auto random = seeded(thread);
                const Scheme profile = both_profiles.at(thread % 2);
                const Bytes key = random_bytes(random, 32);
                const auto examples = random_sucis(profile, key, sizes_up_to(7), random);
                const SuciDecrypt operation = suci_operation(profile, key);
                const ExampleBatch batch(operation, examples, 60);
                target.backend->run(batch.batch());
                return batch.first_fault();
            }));
        }
        INFO(target.label);
        for (auto& fault : faults) CHECK(fault.get() == std::string());
    }
}

TEST_CASE("The host's rounding mode changes no result, and is left as it was", "[kernels]") {
    const KnownAnswers answers = suci_b_pipeline.known_answers();
    for (const int mode : {FE_UPWARD, FE_TOWARDZERO}) {
        std::fesetround(mode);
        const ScopeExit restore([] { std::fesetround(FE_TONEAREST); });
        check_everywhere(*answers.operation, answers.examples);
        CHECK(std::fegetround() == mode);
    }
}

TEST_CASE("A back end whose kernels give wrong answers gets no work", "[kernels]") {
    const Miscompiled operation;
    const KnownAnswers answers = suci_a_pipeline.known_answers();
    for (const TestBackend& target : all_backends()) {
        if (target.backend->kind() == "openssl") continue; // it runs no kernels
        const ExampleBatch batch(operation, answers.examples, 3);
        CHECK_HAS(thrown_by([&] { target.backend->run(batch.batch()); }), "failed its self-test");
        CHECK(batch.batch().statuses[0] == UINT32_MAX);
    }
}

TEST_CASE("A SUCI is admitted just as ECIES admits it", "[host]") {
    Bytes bytes(max_suci_plaintext + 80);
    for (const Curve curve : {Curve::x25519, Curve::p256}) {
        const SuciDecrypt operation(EcKey::generate(curve));
        std::size_t differing = 0;
        for (bytes[0] = 0; bytes[0] < 6; bytes[0]++) {
            for (std::size_t size = 0; size <= bytes.size(); size++) {
                const Inputs item{ByteView(bytes).first(size)};
                const Admission quick = operation.admit(item);
                const Admission general = operation.EciesDecrypt::admit(item);
                differing += quick.status != general.status || quick.output_size != general.output_size ? 1U : 0U;
            }
        }
        CHECK(differing == 0);
    }
}

TEST_CASE("A chunk takes silence for no success, and wipes the key and the plaintext", "[host]") {
    const KnownAnswers answers = suci_a_pipeline.known_answers();
    const ExampleBatch batch(*answers.operation, answers.examples, 1);
    const ChunkLayout layout(4, suci_a_pipeline);
    Bytes memory(layout.block_size);
    const auto zeros_in = [&](const ChunkLayout::Part& part) {
        return same_bytes(ByteView(memory).subspan(part.offset, part.size), Bytes(part.size));
    };
    {
        WholeSupply supply(1);
        Chunk::Destinations destinations;
        Chunk chunk(batch.batch(), layout, memory.data(), destinations);
        REQUIRE(chunk.fill(supply, 4));
        std::fill_n(chunk.part(layout.output), chunk.output_size(), 0x77);
        CHECK_THROWS_AS(chunk.deliver(), DeviceError);
        CHECK((!zeros_in(layout.key) && !zeros_in(layout.output)));
    }
    CHECK((zeros_in(layout.key) && zeros_in(layout.output)));
}

} // namespace clhsm::test
