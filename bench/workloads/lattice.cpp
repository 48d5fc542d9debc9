// ML-KEM, ML-DSA and the quantum-safe SUCIs. The host library makes the items, one at a time and in the other
// direction, since OpenSSL may not be able to.
#include "reference/lattice.h"
#include "bench/harness/items.h"
#include "host/core/example_batch.h"
#include "host/crypto/hash.h"
#include "host/lattice/kem_suci.h"
#include "host/lattice/operation.h"

namespace clhsm::bench {
namespace {

using host::LatticeJob;
using host::LatticeOperation;

class LatticeWorkload final : public Workload {
public:
    LatticeWorkload(const client::TokenSession& session, const WorkloadOptions& options,
                    const host::LatticePipeline& pipeline)
        : session_(session),
          is_pinned_(options.pinned),
          set_(*pipeline.set),
          job_(pipeline.job),
          pair_(host::PostQuantumKey::generate(set_)),
          mechanism_{job_ == LatticeJob::open_suci ? CKM_CLHSM_SUCI
                     : set_.signs()                ? CKM_ML_DSA
                                                   : CKM_ML_KEM,
                     nullptr, 0},
          key_(LatticeWorkload::make_key(session)) {}

    CK_OBJECT_HANDLE make_key(const client::TokenSession& session) const override {
        const bool is_public = job_ == LatticeJob::verify;
        return session.create(client::Template()
                                  .number(CKA_CLASS, is_public ? CKO_PUBLIC_KEY : CKO_PRIVATE_KEY)
                                  .number(CKA_KEY_TYPE, &set_ == &host::x_wing ? CKK_CLHSM_XWING
                                                        : set_.signs()         ? CKK_ML_DSA
                                                                               : CKK_ML_KEM)
                                  .number(CKA_PARAMETER_SET, set_.number)
                                  .bytes(CKA_VALUE, is_public ? pair_->public_value() : pair_->private_value()));
    }

    std::size_t smaller_by() const override { return set_.signs() ? 8 : 4; }

    void generate(std::size_t count) override {
        const bool is_suci = job_ == LatticeJob::open_suci;
        const std::size_t small_size = is_suci ? 5 : set_.signs() ? 64 : 32;
        small_.allocate(session_, is_pinned_, count, small_size);
        large_.allocate(session_, is_pinned_, count,
                        set_.result_size + (is_suci ? small_size + CLHSM_KEM_SUCI_TAG_BYTES : 0));
        if (!set_.signs()) expected_.allocate(session_, false, count, small_size);
        lengths_.resize(count);
        statuses_.resize(count);
        on_all_cores(count, [&](std::size_t begin, std::size_t end) {
            reference::Random random = fresh_random();
            for (std::size_t item = begin; item < end; item++) make_item(item, random);
        });
    }

    CLHSM_BATCH batch() override {
        columns_ = {input().as(CLHSM_COLUMN_DATA), job_ == LatticeJob::verify
                                                       ? large_.as(CLHSM_COLUMN_SIGNATURE)
                                                       : output().as(CLHSM_COLUMN_RESULT, lengths_.data())};
        const CK_FLAGS operation = job_ == LatticeJob::sign        ? CKF_SIGN
                                   : job_ == LatticeJob::verify    ? CKF_VERIFY
                                   : job_ == LatticeJob::open_suci ? CKF_DECRYPT
                                                                   : CKF_DECAPSULATE;
        return {sizeof(CLHSM_BATCH), operation,       &mechanism_,      key_, statuses_.size(),
                columns_.data(),     columns_.size(), statuses_.data(), 0};
    }

    void poison() override {
        if (job_ != LatticeJob::verify) output().fill(0xff);
        std::fill(lengths_.begin(), lengths_.end(), UINT32_MAX);
        std::fill(statuses_.begin(), statuses_.end(), UINT32_MAX);
    }

    bool is_right(std::size_t item) const override {
        if (job_ == LatticeJob::verify) return statuses_[item] == (is_damaged(item) ? CKR_SIGNATURE_INVALID : CKR_OK);
        if (job_ == LatticeJob::open_suci && is_damaged(item)) return statuses_[item] == CKR_ENCRYPTED_DATA_INVALID;
        if (statuses_[item] != CKR_OK || lengths_[item] != output().at(item).size()) return false;
        if (!set_.signs()) return same_bytes(small_.at(item), expected_.at(item));
        return answered(LatticeOperation(LatticeJob::verify, pair_),
                        {to_bytes(large_.at(item)), Bytes(2), to_bytes(small_.at(item))})
                   .status == host::Status::ok;
    }

    bool checks_calls_later() const override { return true; }

    ItemCheck through_single_calls(CK_SESSION_HANDLE handle) override {
        return [this, handle](std::size_t item) {
            CK_ULONG size = output().at(item).size();
            statuses_[item] = static_cast<std::uint32_t>(call(handle, input().at(item), output().at(item), size));
            lengths_[item] = static_cast<std::uint32_t>(size);
            return true;
        };
    }

    // Checking a signature would count against OpenSSL's signing, so only its length is.
    ItemCheck through_openssl() const override {
        if (job_ == LatticeJob::open_suci || !reference::has_lattices()) return {};
        return [this, key = std::make_shared<reference::Lattice>(set_.name, pair_->seed())](std::size_t item) {
            if (job_ == LatticeJob::sign) return key->sign(small_.at(item)).size() == set_.result_size;
            if (job_ == LatticeJob::verify) return key->verify(small_.at(item), large_.at(item)) != is_damaged(item);
            return same_bytes(key->decapsulate(large_.at(item)), expected_.at(item));
        };
    }

private:
    const Column& input() const { return set_.signs() ? small_ : large_; }
    const Column& output() const { return set_.signs() ? large_ : small_; }

    void make_item(std::size_t item, reference::Random& random) const {
        const Bytes drawn = reference::random_bytes(random, small_.at(item).size());
        small_.set(item, drawn);
        if (job_ == LatticeJob::sign) return;
        const Bytes made =
            (set_.signs() ? answered(LatticeOperation(LatticeJob::sign, pair_), {Bytes(32), Bytes(2), drawn})
             : job_ == LatticeJob::open_suci
                 ? answered(host::KemSuciEncrypt(pair_), {drawn, reference::random_bytes(random, 64)})
                 : answered(LatticeOperation(LatticeJob::encapsulate, pair_), {drawn}))
                .output;
        const ByteSpan large = large_.at(item);
        large_.set(item, ByteView(made).first(large.size()));
        if (is_damaged(item)) large[100] ^= 1;
        if (job_ == LatticeJob::open_suci) expected_.set(item, drawn);
        if (job_ != LatticeJob::decapsulate) return;
        expected_.set(item, is_damaged(item) ? ByteView(host::shake256({pair_->seed().last(32), large}, 32))
                                             : ByteView(made).last(32));
    }

    CK_RV call(CK_SESSION_HANDLE handle, ByteSpan data, ByteSpan result, CK_ULONG& size) {
        const client::Module& module = session_.module();
        if (job_ == LatticeJob::decapsulate) {
            CK_OBJECT_HANDLE secret = CK_INVALID_HANDLE;
            module.check(module.version_3_2().C_DecapsulateKey(handle, &mechanism_, key_, nullptr, 0, data.data(),
                                                               data.size(), &secret),
                         "decapsulate");
            return read_and_destroy(module, handle, secret, result);
        }
        const bool signs = job_ == LatticeJob::sign;
        const auto start = job_ == LatticeJob::verify ? module->C_VerifyInit
                           : signs                    ? module->C_SignInit
                                                      : module->C_DecryptInit;
        module.check(start(handle, &mechanism_, key_), "start a call");
        if (job_ == LatticeJob::verify) return module->C_Verify(handle, data.data(), data.size(), result.data(), size);
        return (signs ? module->C_Sign : module->C_Decrypt)(handle, data.data(), data.size(), result.data(), &size);
    }

    const client::TokenSession& session_;
    bool is_pinned_;
    const host::ParameterSet& set_;
    LatticeJob job_;
    host::PostQuantumKey::Pointer pair_;
    CK_MECHANISM mechanism_;
    CK_OBJECT_HANDLE key_;
    Column large_; // ciphertexts or signatures
    Column small_; // secrets, MSINs or messages
    Column expected_;
    std::vector<std::uint32_t> lengths_, statuses_;
    std::array<CLHSM_COLUMN, 2> columns_{};
};

} // namespace

std::vector<WorkloadKind> lattice_workloads() {
    std::vector<WorkloadKind> kinds;
    for (const host::LatticePipeline& pipeline : host::lattice_pipelines()) {
        if (pipeline.job == LatticeJob::generate || pipeline.job == LatticeJob::encapsulate) continue;
        const auto make = [&pipeline](const client::TokenSession& session, const WorkloadOptions& options) {
            return std::make_unique<LatticeWorkload>(session, options, pipeline);
        };
        kinds.push_back({std::string(pipeline.name), make, true});
    }
    return kinds;
}

} // namespace clhsm::bench
