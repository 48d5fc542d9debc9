#include "bench/harness/items.h"
#include "bench/peers/crypto_mb.h"
#include "clients/suci/home_network_keys.h"
#include "support/points.h"

namespace clhsm::bench {
namespace {

using client::Scheme;
using reference::random_bytes;

// Each signature has a key of its own, except in single calls, which take a key object.
class VerifyWorkload final : public Workload {
public:
    VerifyWorkload(const client::TokenSession& session, const WorkloadOptions& options)
        : session_(session), options_(options) {
        reference::Random random = fresh_random();
        lone_key_ = random_bytes(random, 32);
    }

    void generate(std::size_t count) override {
        keys_.allocate(session_, options_.pinned, count, options_.uncompressed ? 65 : 33);
        digests_.allocate(session_, options_.pinned, count, 32);
        signatures_.allocate(session_, options_.pinned, count, 64);
        statuses_.resize(count);
        on_all_cores(count, [&](std::size_t begin, std::size_t end) {
            reference::Random random = fresh_random();
            reference::Ecdsa signer;
            for (std::size_t item = begin; item < end; item++) {
                const Bytes private_key = options_.single ? lone_key_ : random_bytes(random, 32);
                const Bytes point = reference::public_key(Scheme::profile_b, private_key);
                keys_.set(item, options_.uncompressed ? point : compress_point(point));
                digests_.set(item, random_bytes(random, 32));
                signatures_.set(item, signer.sign(private_key, random_bytes(random, 32), digests_.at(item)));
                if (is_damaged(item)) digests_.at(item).back() ^= 1;
            }
        });
    }

    CLHSM_BATCH batch() override {
        columns_ = {keys_.as(CLHSM_COLUMN_PUBLIC_KEY), digests_.as(CLHSM_COLUMN_DATA),
                    signatures_.as(CLHSM_COLUMN_SIGNATURE)};
        return {sizeof(CLHSM_BATCH), CKF_VERIFY,       &mechanism_,
                CK_INVALID_HANDLE,   statuses_.size(), columns_.data(),
                columns_.size(),     statuses_.data(), 0};
    }

    void poison() override { std::fill(statuses_.begin(), statuses_.end(), UINT32_MAX); }
    bool is_right(std::size_t item) const override { return statuses_[item] == expected(item); }

    ItemCheck through_single_calls(CK_SESSION_HANDLE handle) override {
        const Bytes point = join({Bytes{0x04, 65}, reference::public_key(Scheme::profile_b, lone_key_)});
        if (key_ == CK_INVALID_HANDLE)
            key_ = session_.create(client::key_template(CKO_PUBLIC_KEY, Scheme::profile_b)
                                       .bytes(CKA_EC_POINT, point)
                                       .flag(CKA_VERIFY, true));
        return [this, handle](std::size_t item) {
            const client::Module& module = session_.module();
            module.check(module->C_VerifyInit(handle, &mechanism_, key_), "start verifying");
            return module->C_Verify(handle, digests_.at(item).data(), 32, signatures_.at(item).data(), 64) ==
                   expected(item);
        };
    }

    ItemCheck through_openssl() const override {
        return [this, verifier = std::make_shared<reference::Ecdsa>()](std::size_t item) {
            return verifier->verify(keys_.at(item), digests_.at(item), signatures_.at(item)) != is_damaged(item);
        };
    }

    std::vector<Peer> peers(std::size_t count) const override {
        if (!reference::has_crypto_mb()) return {};
        std::vector<reference::SignedDigest> all(count);
        for (std::size_t item = 0; item < count; item++)
            all[item] = {keys_.at(item), digests_.at(item), signatures_.at(item), !is_damaged(item)};
        return {{"crypto_mb", reference::crypto_mb_verifying(all)}};
    }

private:
    static CK_RV expected(std::size_t item) { return is_damaged(item) ? CKR_SIGNATURE_INVALID : CKR_OK; }

    const client::TokenSession& session_;
    WorkloadOptions options_;
    Bytes lone_key_;
    CK_OBJECT_HANDLE key_ = CK_INVALID_HANDLE;
    CK_MECHANISM mechanism_{CKM_ECDSA, nullptr, 0};
    Column keys_, digests_, signatures_;
    std::vector<std::uint32_t> statuses_;
    std::array<CLHSM_COLUMN, 3> columns_{};
};

} // namespace

std::unique_ptr<Workload> make_ecdsa_verify(const client::TokenSession& session, const WorkloadOptions& options) {
    return std::make_unique<VerifyWorkload>(session, options);
}

} // namespace clhsm::bench
