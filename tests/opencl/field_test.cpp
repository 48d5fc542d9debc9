#include "host/operations/suci.h"
#include "reference/curves.h"
#include "tests/kernels.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/integer.h"

namespace clhsm::test {
namespace {

using namespace host;

// The layout of kernels/extremes.h.
constexpr std::size_t parts = 27;
constexpr std::size_t input_size = 8 * parts;
constexpr std::size_t results = 5;
constexpr std::size_t output_size = 4 + 8 * parts + 32 * results;

template <const Kernel& kernel>
class Extremes final : public Operation {
public:
    Admission admit(const Inputs& inputs) const override {
        return inputs[0].size() == input_size ? Admission{Status::ok, output_size} : Admission{Status::bad_length};
    }
    std::shared_ptr<Worker> worker() const override { return nullptr; }

    const Pipeline* pipeline() const override {
        static constexpr std::array<Stage, 1> stages{{{&kernel}}};
        static constexpr Pipeline only{
            .name = "extremes", .stages = stages, .known = [](const Pipeline& /*self*/) {
                return KnownAnswers{std::make_unique<Extremes>(), {{{{}}, Status::bad_length}}};
            }};
        return &only;
    }
};

// First every pattern of signs on nine parts at their bounds, with the other two values alike or opposite, and then
// mixtures of parts that are at a bound, near one, anywhere, or tiny.
Bytes choose_inputs(std::size_t count) {
    reference::Random random(1); // NOLINT(cert-msc51-cpp): seeded on purpose
    Bytes inputs = reference::random_bytes(random, count * input_size);
    for (std::size_t item = 0; item < 1024; item++) {
        for (std::size_t part = 0; part < parts; part++)
            inputs[item * input_size + 8 * part + 3] =
                static_cast<std::uint8_t>((item >> part % 9 ^ (part >= 9 ? item >> 9 : 0)) & 1);
    }
    return inputs;
}

void check_item(ByteView output, const Integer& modulus, bool is_montgomery) {
    const int bits = output[3];
    const int limbs = bits > 32 ? 5 : 9;
    const auto value = [&](std::size_t first) {
        Integer total;
        for (int k = 0; k < limbs; k++) {
            const ByteView part = output.subspan(4 + 8 * (first + static_cast<std::size_t>(k)), 8);
            total = total + ((Integer::from(part) - (part[0] >= 0x80 ? two_to(64) : 0)) << bits * k);
        }
        return total;
    };
    const Integer a = value(0);
    const Integer b = value(9);
    const Integer last = is_montgomery ? 14 * a * b : 7 * (a - b) * (a + (a - b) * two_to(17));
    const std::array<Integer, results> expected{value(18), 15 * a * b, 15 * a * a, 14 * a * b, last};
    for (std::size_t index = 0; index < results; index++) {
        const ByteView packed = output.subspan(4 + 8 * parts + 32 * index, 32);
        const Integer factor = is_montgomery && index > 0 ? two_to(bits * limbs) : 1;
        const bool is_canonical = same_bytes((Integer::from(packed) % modulus).bytes(), packed);
        if (!is_canonical ||
            (Integer::from(packed) * factor % modulus).bytes() != (expected.at(index) % modulus).bytes())
            FAIL("result " << index << " is wrong in " << to_hex(output));
    }
}

std::vector<TestBackend> every_form() {
    std::vector<TestBackend> targets = all_backends();
    targets.insert(targets.end(), other_gpu_forms().begin(), other_gpu_forms().end());
    return targets;
}

void check_field(const Operation& operation, const Integer& modulus, bool is_montgomery) {
    constexpr std::size_t count = 4096;
    const Bytes inputs = choose_inputs(count);
    for (const TestBackend& target : every_form()) {
        if (target.backend->kind() == "openssl") continue; // it has no limbs
        INFO(target.label);
        Bytes outputs(count * output_size);
        std::vector<std::uint32_t> statuses(count, UINT32_MAX);
        target.backend->run({&operation, count, {{{{inputs, input_size}}}}, {{outputs, output_size}}, statuses.data()});
        CHECK(static_cast<std::size_t>(std::count(statuses.begin(), statuses.end(), 0)) == count);
        for (std::size_t item = 0; item < count; item++)
            check_item(ByteView(outputs).subspan(item * output_size, output_size), modulus, is_montgomery);
    }
}

} // namespace

TEST_CASE("The field of 2^255 - 19 is exact with limbs and columns at their bounds", "[kernels]") {
    check_field(Extremes<kernels::extremes_f25519>(), two_to(255) - 19, false);
}

TEST_CASE("P-256's field is exact with limbs and columns at their bounds", "[kernels]") {
    check_field(Extremes<kernels::extremes_p256>(), p256_prime(), true);
}

TEST_CASE("P-256's scalar field is exact with limbs and columns at their bounds", "[kernels]") {
    check_field(Extremes<kernels::extremes_p256_order>(), p256_order(), true);
}

TEST_CASE("Both ladders give their known answers in every form, with the scalar doubles of a GPU", "[kernels]") {
    for (const TestBackend& target : every_form()) {
        INFO(target.label);
        CHECK(target.backend->find_fault(suci_a_pipeline).empty());
        CHECK(target.backend->find_fault(suci_b_pipeline).empty());
    }
}

} // namespace clhsm::test
