// SLH-DSA and Falcon, whose kernels only verify. The host library's throwaway keys sign the items.
#include "bench/harness/items.h"
#include "bench/peers/liboqs.h"
#include "host/lattice/falcon.h"
#include "host/lattice/falcon_examples.h"
#include "host/operations/slh_dsa.h"
#include "host/operations/slh_dsa_examples.h"
#include "reference/lattice.h"

namespace clhsm::bench {
namespace {

struct VerifiedScheme {
    const host::ParameterSet& set;
    CK_KEY_TYPE key_type;
    CK_MECHANISM_TYPE mechanism;
    const char* in_liboqs;
    std::size_t signature_size;
    std::size_t smaller_by;
    Bytes public_key;
    std::function<Bytes(ByteView message, reference::Random& random)> sign;
};

VerifiedScheme falcon_scheme() {
    const host::ThrowawayFalconKey key(fresh_random()());
    const auto sign = [key](ByteView message, reference::Random& random) {
        Bytes signature;
        while (signature.empty() || signature.size() > CLHSM_FALCON_PADDED_SIZE)
            signature = key.sign(reference::random_bytes(random, CLHSM_FALCON_NONCE_SIZE), message);
        signature.resize(CLHSM_FALCON_PADDED_SIZE);
        return signature;
    };
    return {host::falcon_512,         CKK_CLHSM_FALCON,
            CKM_CLHSM_FALCON,         "falcon_512",
            CLHSM_FALCON_PADDED_SIZE, 2,
            key.public_value(),       sign};
}

VerifiedScheme slh_dsa_scheme(const host::ParameterSet& set, const char* in_liboqs) {
    const host::ThrowawaySlhDsaKey key(set, host::random_example_bytes(16));
    const auto sign = [key](ByteView message, reference::Random& /*random*/) { return key.sign(Bytes(2), message); };
    return {set, CKK_SLH_DSA, CKM_SLH_DSA, in_liboqs, set.result_size, set.result_size / 512, key.public_value(), sign};
}

class VerifyingWorkload final : public Workload {
public:
    VerifyingWorkload(const client::TokenSession& session, const WorkloadOptions& options, VerifiedScheme scheme)
        : session_(session),
          is_pinned_(options.pinned),
          scheme_(std::move(scheme)),
          mechanism_{scheme_.mechanism, nullptr, 0},
          key_(VerifyingWorkload::make_key(session)) {}

    CK_OBJECT_HANDLE make_key(const client::TokenSession& session) const override {
        return session.create(client::Template()
                                  .number(CKA_CLASS, CKO_PUBLIC_KEY)
                                  .number(CKA_KEY_TYPE, scheme_.key_type)
                                  .number(CKA_PARAMETER_SET, scheme_.set.number)
                                  .bytes(CKA_VALUE, scheme_.public_key));
    }

    std::size_t smaller_by() const override { return scheme_.smaller_by; }

    void generate(std::size_t count) override {
        messages_.allocate(session_, is_pinned_, count, 64);
        signatures_.allocate(session_, is_pinned_, count, scheme_.signature_size);
        statuses_.resize(count);
        on_all_cores(count, [&](std::size_t begin, std::size_t end) {
            reference::Random random = fresh_random();
            for (std::size_t item = begin; item < end; item++) {
                messages_.set(item, reference::random_bytes(random, 64));
                signatures_.set(item, scheme_.sign(messages_.at(item), random));
                if (is_damaged(item)) messages_.at(item).front() ^= 1;
            }
        });
    }

    CLHSM_BATCH batch() override {
        columns_ = {messages_.as(CLHSM_COLUMN_DATA), signatures_.as(CLHSM_COLUMN_SIGNATURE)};
        return {sizeof(CLHSM_BATCH), CKF_VERIFY,      &mechanism_,      key_, statuses_.size(),
                columns_.data(),     columns_.size(), statuses_.data(), 0};
    }

    void poison() override { std::ranges::fill(statuses_, UINT32_MAX); }
    bool is_right(std::size_t item) const override { return statuses_[item] == expected(item); }

    ItemCheck through_single_calls(CK_SESSION_HANDLE handle) override {
        return [this, handle](std::size_t item) {
            const client::Module& module = session_.module();
            module.check(module->C_VerifyInit(handle, &mechanism_, key_), "start a call");
            return module->C_Verify(handle, messages_.at(item).data(), messages_.at(item).size(),
                                    signatures_.at(item).data(), scheme_.signature_size) == expected(item);
        };
    }

    ItemCheck through_openssl() const override {
        if (scheme_.key_type != CKK_SLH_DSA || !reference::has_lattices()) return {};
        return checked_by(
            std::bind_front(&reference::Lattice::verify,
                            std::make_shared<reference::Lattice>(scheme_.set.name, scheme_.public_key, "pub")));
    }

    std::vector<Peer> peers(std::size_t /*count*/) const override {
        const reference::Verifier verifier = reference::liboqs_verifier(scheme_.in_liboqs, scheme_.public_key);
        if (!verifier) return {};
        return {{"liboqs", [this, verifier] { return checked_by(verifier); }}};
    }

private:
    static CK_RV expected(std::size_t item) { return is_damaged(item) ? CKR_SIGNATURE_INVALID : CKR_OK; }

    ItemCheck checked_by(reference::Verifier verifier) const {
        return [this, verifier = std::move(verifier)](std::size_t item) {
            return verifier(messages_.at(item), signatures_.at(item)) != is_damaged(item);
        };
    }

    const client::TokenSession& session_;
    bool is_pinned_;
    VerifiedScheme scheme_;
    CK_MECHANISM mechanism_;
    CK_OBJECT_HANDLE key_;
    Column messages_, signatures_;
    std::vector<std::uint32_t> statuses_;
    std::array<CLHSM_COLUMN, 2> columns_{};
};

WorkloadKind verifying_kind(const host::Pipeline& pipeline, std::function<VerifiedScheme()> scheme) {
    const auto make = [scheme = std::move(scheme)](const client::TokenSession& session,
                                                   const WorkloadOptions& options) {
        return std::make_unique<VerifyingWorkload>(session, options, scheme());
    };
    return {std::string(pipeline.name), make, true};
}

} // namespace

std::vector<WorkloadKind> verifying_workloads() {
    return {verifying_kind(host::falcon_pipeline, falcon_scheme),
            verifying_kind(slh_dsa_pipeline(host::slh_dsa_128s),
                           [] { return slh_dsa_scheme(host::slh_dsa_128s, "slh_dsa_pure_sha2_128s"); }),
            verifying_kind(slh_dsa_pipeline(host::slh_dsa_128f),
                           [] { return slh_dsa_scheme(host::slh_dsa_128f, "slh_dsa_pure_sha2_128f"); })};
}

} // namespace clhsm::bench
