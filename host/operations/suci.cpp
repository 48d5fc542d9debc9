#include "host/operations/suci.h"

#include "host/core/examples.h"
#include "host/kernels/curves.h"
#include "host/operations/suci_examples.h"
#include "opencl/base/contract.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

constexpr std::array<Stage, 3> profile_a_stages{{
    {&kernels::x25519_agree},
    {&kernels::x25519_divide, true},
    {&kernels::suci_open},
}};

constexpr std::array<Stage, 4> profile_b_stages{{
    {&kernels::p256_validate},
    {&kernels::p256_agree},
    {&kernels::p256_divide, true},
    {&kernels::suci_open},
}};

template <Curve curve>
KnownAnswers known_sucis(const Pipeline& /*self*/) {
    const SuciExamples& published = curve == Curve::x25519 ? suci_a_examples : suci_b_examples;
    KnownAnswers answers{std::make_unique<SuciDecrypt>(EcKey::from_private(curve, hex(published.private_key))), {}};
    for (std::size_t i = 0; i < published.scheme_outputs.size(); i++) {
        Bytes item = hex(published.scheme_outputs.at(i));
        answers.examples.push_back({{item}, Status::ok, hex(suci_example_plaintexts.at(i))});
        item.back() ^= 1;
        answers.examples.push_back({{item}, Status::bad_mac});
    }

    // u = 1 has order four on Curve25519, and P-256 has no point with x = 1.
    Bytes bad_point(48);
    if (curve == Curve::p256) bad_point.front() = 2;
    bad_point.at(curve == Curve::p256 ? scalar_size : 0) = 1;
    answers.examples.push_back({{bad_point}, Status::bad_point});
    return answers;
}

template <Curve curve>
KnownAnswers fresh_sucis(const Pipeline& /*self*/, std::size_t count, Keys keys) {
    const auto key =
        keys == Keys::random ? EcKey::generate(curve) : EcKey::from_private(curve, example_key(keys, scalar_size));
    return examples_from(std::make_unique<SuciDecrypt>(key), count, [&](std::size_t number) {
        return std::vector<Bytes>{answered(EciesEncrypt(key, {}), {random_example_bytes((number + 5) % 200)}).output};
    });
}

} // namespace

constexpr Pipeline suci_a_pipeline{.name = "suci-a",
                                   .stages = profile_a_stages,
                                   .spreads_lone_item = true,
                                   .costs = {.openssl_time = Seconds(50e-6)},
                                   .known = known_sucis<Curve::x25519>,
                                   .fresh = fresh_sucis<Curve::x25519>};
constexpr Pipeline suci_b_pipeline{.name = "suci-b",
                                   .stages = profile_b_stages,
                                   .spreads_lone_item = true,
                                   .costs = {.openssl_time = Seconds(100e-6)},
                                   .known = known_sucis<Curve::p256>,
                                   .fresh = fresh_sucis<Curve::p256>};

// The general rule would be half of what the host spends on an item, so the usual SUCI is let in at once.
Admission SuciDecrypt::admit(const Inputs& inputs) const {
    const ByteView item = inputs[0];
    const bool is_profile_a = key().curve() == Curve::x25519;
    const std::size_t overhead = scalar_size + (is_profile_a ? 0 : 1) + CLHSM_SUCI_TAG_BYTES;
    if (item.size() >= overhead && item.size() - overhead <= max_suci_plaintext &&
        (is_profile_a || item[0] == 2 || item[0] == 3))
        return {Status::ok, item.size() - overhead};
    return EciesDecrypt::admit(inputs);
}

const Pipeline* SuciDecrypt::pipeline() const {
    return key().curve() == Curve::x25519 ? &suci_a_pipeline : &suci_b_pipeline;
}

Secret SuciDecrypt::kernel_key() const { return key().ladder_scalar(); }

} // namespace clhsm::host
