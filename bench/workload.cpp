#include "bench/workload.h"

#include "bench/reference.h"
#include "clients/suci/home_network_keys.h"
#include "support/cores.h"
#include "support/points.h"

#include <array>
#include <future>

namespace clhsm::bench {
namespace {

using client::Scheme;
using reference::random_bytes;

bool is_damaged(std::size_t item) { return item % 1024 == 511; }

reference::Random fresh_random() {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return reference::Random(seed);
}

// Items of one size.
class Column {
public:
    void allocate(const client::Session& session, bool pinned, std::size_t count, std::size_t stride) {
        stride_ = stride;
        size_ = count * stride;
        if (!pinned) {
            const auto owner = std::make_shared<Bytes>(size_);
            memory_ = {owner, owner->data()};
            return;
        }
        void* buffer = nullptr;
        session.module().check(session.module().batch().AllocateBuffer(size_, &buffer), "allocate a buffer");
        memory_.reset(static_cast<std::uint8_t*>(buffer), session.module().batch().FreeBuffer);
    }

    ByteSpan at(std::size_t item) const { return {memory_.get() + item * stride_, stride_}; }
    void set(std::size_t item, ByteView bytes) const { std::copy(bytes.begin(), bytes.end(), at(item).begin()); }
    void fill(std::uint8_t byte) const { std::fill_n(memory_.get(), size_, byte); }
    CLHSM_COLUMN as(CK_ULONG role, std::uint32_t* lengths = nullptr) const {
        return {role, memory_.get(), size_, stride_, nullptr, lengths};
    }

private:
    std::shared_ptr<std::uint8_t> memory_;
    std::size_t stride_ = 0;
    std::size_t size_ = 0;
};

class SuciWorkload final : public Workload {
public:
    SuciWorkload(const client::Session& session, const WorkloadOptions& options, Scheme profile)
        : session_(session), options_(options), profile_(profile) {
        reference::Random random = fresh_random();
        private_key_ = random_bytes(random, 32);
        key_ = session.create(
            client::key_template(CKO_PRIVATE_KEY, profile).bytes(CKA_VALUE, private_key_).flag(CKA_DECRYPT, true));
    }

    void generate(std::size_t count) override {
        inputs_.allocate(session_, options_.pinned, count, point_size() + msin_size + 8);
        outputs_.allocate(session_, options_.pinned, count, msin_size);
        lengths_.resize(count);
        statuses_.resize(count);
        on_all_cores(count, [&](std::size_t begin, std::size_t end) {
            reference::Random random = fresh_random();
            reference::Suci subscriber(profile_, private_key_);
            for (std::size_t item = begin; item < end; item++) {
                inputs_.set(item, subscriber.conceal(random_bytes(random, 32), msin(item)));
                if (is_damaged(item)) inputs_.at(item).back() ^= 1;
            }
        });
    }

    CLHSM_BATCH batch() override {
        columns_ = {inputs_.as(CLHSM_COLUMN_DATA), outputs_.as(CLHSM_COLUMN_RESULT, lengths_.data())};
        return {sizeof(CLHSM_BATCH), CKF_DECRYPT,     &mechanism_,     key_,
                statuses_.size(),    columns_.data(), columns_.size(), statuses_.data()};
    }

    void poison() override {
        outputs_.fill(0xff);
        std::fill(lengths_.begin(), lengths_.end(), UINT32_MAX);
        std::fill(statuses_.begin(), statuses_.end(), UINT32_MAX);
    }

    bool is_right(std::size_t item) const override {
        if (is_damaged(item))
            return statuses_[item] == CKR_ENCRYPTED_DATA_INVALID && lengths_[item] == 0 && outputs_.at(item)[0] == 0xff;
        return statuses_[item] == CKR_OK && lengths_[item] == msin_size && same_bytes(outputs_.at(item), msin(item));
    }

    // As a core does it on a Luna.
    ItemCheck through_single_calls() override {
        return [this](std::size_t item) {
            const ByteSpan input = inputs_.at(item);
            CK_ECIES_PARAMS parameters{CKDHP_STANDARD,
                                       CKD_SHA256_KDF,
                                       point_size(),
                                       input.data(),
                                       CKES_AES_CTR,
                                       128,
                                       CKMS_HMAC_SHA256,
                                       256,
                                       64,
                                       0,
                                       nullptr};
            CK_MECHANISM mechanism{CKM_ECIES, &parameters, sizeof parameters};
            Msin plaintext{};
            CK_ULONG size = plaintext.size();
            const client::Module& module = session_.module();
            module.check(module->C_DecryptInit(session_.handle(), &mechanism, key_), "start decrypting");
            const CK_RV code =
                module->C_Decrypt(session_.handle(), input.data(), input.size(), plaintext.data(), &size);
            return is_damaged(item) ? code != CKR_OK : code == CKR_OK && plaintext == msin(item);
        };
    }

    ItemCheck through_openssl() const override {
        return [this, network = std::make_shared<reference::Suci>(profile_, private_key_)](std::size_t item) {
            const std::optional<Bytes> plaintext = network->deconceal(inputs_.at(item));
            return is_damaged(item) ? !plaintext : plaintext && same_bytes(*plaintext, msin(item));
        };
    }

private:
    static constexpr std::size_t msin_size = 5;
    using Msin = std::array<std::uint8_t, msin_size>;

    // Ten digits of BCD that count the items.
    static Msin msin(std::size_t item) {
        Msin digits{};
        for (std::size_t at = msin_size; at-- > 0; item /= 100)
            digits.at(at) = static_cast<std::uint8_t>(item % 10 << 4 | item / 10 % 10);
        return digits;
    }

    std::size_t point_size() const { return profile_ == Scheme::profile_a ? 32 : 33; }

    const client::Session& session_;
    WorkloadOptions options_;
    Scheme profile_;
    Bytes private_key_;
    CK_OBJECT_HANDLE key_ = CK_INVALID_HANDLE;
    CK_MECHANISM mechanism_{CKM_CLHSM_SUCI, nullptr, 0};
    Column inputs_, outputs_;
    std::vector<std::uint32_t> lengths_, statuses_;
    std::array<CLHSM_COLUMN, 2> columns_{};
};

// Each signature has a key of its own, except in single calls, which take a key object.
class VerifyWorkload final : public Workload {
public:
    VerifyWorkload(const client::Session& session, const WorkloadOptions& options)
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
        return {sizeof(CLHSM_BATCH), CKF_VERIFY,      &mechanism_,     CK_INVALID_HANDLE,
                statuses_.size(),    columns_.data(), columns_.size(), statuses_.data()};
    }

    void poison() override { std::fill(statuses_.begin(), statuses_.end(), UINT32_MAX); }
    bool is_right(std::size_t item) const override { return statuses_[item] == expected(item); }

    ItemCheck through_single_calls() override {
        const Bytes point = join({Bytes{0x04, 65}, reference::public_key(Scheme::profile_b, lone_key_)});
        const CK_OBJECT_HANDLE key = session_.create(
            client::key_template(CKO_PUBLIC_KEY, Scheme::profile_b).bytes(CKA_EC_POINT, point).flag(CKA_VERIFY, true));
        return [this, key](std::size_t item) {
            const client::Module& module = session_.module();
            module.check(module->C_VerifyInit(session_.handle(), &mechanism_, key), "start verifying");
            return module->C_Verify(session_.handle(), digests_.at(item).data(), 32, signatures_.at(item).data(), 64) ==
                   expected(item);
        };
    }

    ItemCheck through_openssl() const override {
        return [this, verifier = std::make_shared<reference::Ecdsa>()](std::size_t item) {
            return verifier->verify(keys_.at(item), digests_.at(item), signatures_.at(item)) != is_damaged(item);
        };
    }

private:
    static CK_RV expected(std::size_t item) { return is_damaged(item) ? CKR_SIGNATURE_INVALID : CKR_OK; }

    const client::Session& session_;
    WorkloadOptions options_;
    Bytes lone_key_;
    CK_MECHANISM mechanism_{CKM_ECDSA, nullptr, 0};
    Column keys_, digests_, signatures_;
    std::vector<std::uint32_t> statuses_;
    std::array<CLHSM_COLUMN, 3> columns_{};
};

template <class Kind, auto... arguments>
std::unique_ptr<Workload> make(const client::Session& session, const WorkloadOptions& options) {
    return std::make_unique<Kind>(session, options, arguments...);
}

// docs/performance.md gives the sources of Luna's figures.
constexpr std::array<WorkloadKind, 3> workloads{{
    {"suci-a", 1660, "Luna 5G", make<SuciWorkload, Scheme::profile_a>},
    {"suci-b", 6070, "Luna 5G", make<SuciWorkload, Scheme::profile_b>},
    {"ecdsa-verify", 22000, "Luna A790, ECC P-256", make<VerifyWorkload>},
}};

} // namespace

std::span<const WorkloadKind> all_workloads() { return workloads; }

void on_all_cores(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
    const std::size_t threads = std::min(count, usable_cores());
    std::vector<std::future<void>> shares;
    shares.reserve(threads);
    for (std::size_t share = 0; share < threads; share++)
        shares.push_back(std::async(std::launch::async, work, count * share / threads, count * (share + 1) / threads));
    for (std::future<void>& share : shares) share.get();
}

} // namespace clhsm::bench
