#include "bench/harness/items.h"
#include "clients/suci/home_network_keys.h"

namespace clhsm::bench {
namespace {

using client::Scheme;
using reference::random_bytes;

// Signatures on digests under one key. OpenSSL verifies each after the timed run.
class SignWorkload final : public Workload {
public:
    SignWorkload(const client::TokenSession& session, const WorkloadOptions& options)
        : session_(session), options_(options) {
        reference::Random random = fresh_random();
        scalar_ = random_bytes(random, 31);
        point_ = reference::public_key(Scheme::profile_b, scalar_);
        key_ = make_key(session);
    }

    // Not private: some modules decrypt a private object at every use, and are to be seen at their best.
    CK_OBJECT_HANDLE make_key(const client::TokenSession& session) const override {
        return session.create(client::key_template(CKO_PRIVATE_KEY, Scheme::profile_b)
                                  .bytes(CKA_VALUE, scalar_)
                                  .flag(CKA_PRIVATE, false)
                                  .flag(CKA_SIGN, true));
    }

    void generate(std::size_t count) override {
        digests_.allocate(session_, options_.pinned, count, 32);
        signatures_.allocate(session_, options_.pinned, count, 64);
        statuses_.resize(count);
        lengths_.resize(count);
        reference::Random random = fresh_random();
        for (std::size_t item = 0; item < count; item++) digests_.set(item, random_bytes(random, 32));
    }

    CLHSM_BATCH batch() override {
        columns_ = {digests_.as(CLHSM_COLUMN_DATA), signatures_.as(CLHSM_COLUMN_RESULT, lengths_.data())};
        return {sizeof(CLHSM_BATCH), CKF_SIGN,        &mechanism_,      key_, statuses_.size(),
                columns_.data(),     columns_.size(), statuses_.data(), 0};
    }

    void poison() override {
        signatures_.fill(0xff);
        std::ranges::fill(statuses_, UINT32_MAX);
    }

    bool is_right(std::size_t item) const override {
        thread_local reference::Ecdsa verifier;
        return statuses_[item] == CKR_OK && lengths_[item] == 64 &&
               verifier.verify(point_, digests_.at(item), signatures_.at(item));
    }

    bool checks_calls_later() const override { return true; }

    ItemCheck through_single_calls(CK_SESSION_HANDLE handle) override {
        return [this, handle](std::size_t item) {
            const client::Module& module = session_.module();
            CK_ULONG size = 64;
            module.check(module->C_SignInit(handle, &mechanism_, key_), "start signing");
            statuses_[item] = static_cast<std::uint32_t>(
                module->C_Sign(handle, digests_.at(item).data(), 32, signatures_.at(item).data(), &size));
            lengths_[item] = static_cast<std::uint32_t>(size);
            return true;
        };
    }

    ItemCheck through_openssl() const override {
        return [this, sign = reference::openssl_signing()](std::size_t item) { return sign(digests_.at(item)); };
    }

private:
    const client::TokenSession& session_;
    WorkloadOptions options_;
    Bytes scalar_, point_;
    CK_OBJECT_HANDLE key_ = CK_INVALID_HANDLE;
    CK_MECHANISM mechanism_{CKM_ECDSA, nullptr, 0};
    Column digests_, signatures_;
    std::vector<std::uint32_t> statuses_, lengths_;
    std::array<CLHSM_COLUMN, 2> columns_{};
};

} // namespace

std::unique_ptr<Workload> make_ecdsa_sign(const client::TokenSession& session, const WorkloadOptions& options) {
    return std::make_unique<SignWorkload>(session, options);
}

} // namespace clhsm::bench
