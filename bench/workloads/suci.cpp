#include "bench/harness/items.h"
#include "bench/peers/crypto_mb.h"
#include "bench/peers/sodium.h"
#include "clients/suci/home_network_keys.h"

namespace clhsm::bench {
namespace {

using client::Scheme;
using reference::random_bytes;

class SuciWorkload final : public Workload {
public:
    SuciWorkload(const client::TokenSession& session, const WorkloadOptions& options, Scheme profile)
        : session_(session), options_(options), profile_(profile) {
        reference::Random random = fresh_random();
        private_key_ = random_bytes(random, 32);
        key_ = keys_[0] = SuciWorkload::make_key(session);
        // That id is the null scheme's, so no SIM names it.
        if (options.weighs_counts)
            keys_[1] = session.create(options.weighs_limit ? key_template().number(CKA_USAGE_LIMIT, CK_ULONG{1} << 40)
                                                           : key_template().bytes(CKA_ID, Bytes{0}));
    }

    ~SuciWorkload() override {
        for (const CK_OBJECT_HANDLE key : keys_) {
            if (options_.stored && key != CK_INVALID_HANDLE) session_.module()->C_DestroyObject(session_.handle(), key);
        }
    }

    CK_OBJECT_HANDLE make_key(const client::TokenSession& session) const override {
        return session.create(key_template());
    }
    void use_counted_key(bool is_counted) override { key_ = keys_.at(is_counted ? 1 : 0); }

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
        return {sizeof(CLHSM_BATCH), CKF_DECRYPT,     &mechanism_,      key_, statuses_.size(),
                columns_.data(),     columns_.size(), statuses_.data(), 0};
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
    ItemCheck through_single_calls(CK_SESSION_HANDLE handle) override {
        return [this, handle](std::size_t item) {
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
            module.check(module->C_DecryptInit(handle, &mechanism, key_), "start decrypting");
            const CK_RV code = module->C_Decrypt(handle, input.data(), input.size(), plaintext.data(), &size);
            return is_damaged(item) ? code != CKR_OK : code == CKR_OK && plaintext == msin(item);
        };
    }

    ItemCheck through_openssl() const override {
        return [this, network = std::make_shared<reference::Suci>(profile_, private_key_)](std::size_t item) {
            const std::optional<Bytes> plaintext = network->deconceal(inputs_.at(item));
            return is_damaged(item) ? !plaintext : plaintext && same_bytes(*plaintext, msin(item));
        };
    }

    std::vector<Peer> peers(std::size_t count) const override {
        std::vector<Peer> found;
        if (profile_ == Scheme::profile_a && reference::has_sodium()) {
            const ItemCheck check = [this](std::size_t item) {
                return reference::sodium_accepts(private_key_, inputs_.at(item)) != is_damaged(item);
            };
            found.push_back({"libsodium", [check] { return ItemCheck(check); }});
        }
        if (!reference::has_crypto_mb()) return found;
        std::vector<ByteView> points(count);
        for (std::size_t item = 0; item < count; item++) points[item] = inputs_.at(item).first(point_size());
        found.push_back({"crypto_mb", reference::crypto_mb_agreement(profile_, private_key_, points)});
        return found;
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

    client::Template key_template() const {
        client::Template key = client::key_template(CKO_PRIVATE_KEY, profile_);
        if (options_.stored) key.flag(CKA_TOKEN, true).bytes(CKA_LABEL, bytes_of("clhsm-bench"));
        return key.bytes(CKA_VALUE, private_key_).flag(CKA_DECRYPT, true);
    }

    std::size_t point_size() const { return profile_ == Scheme::profile_a ? 32 : 33; }

    const client::TokenSession& session_;
    WorkloadOptions options_;
    Scheme profile_;
    Bytes private_key_;
    std::array<CK_OBJECT_HANDLE, 2> keys_{};
    CK_OBJECT_HANDLE key_ = CK_INVALID_HANDLE; // one of those
    CK_MECHANISM mechanism_{CKM_CLHSM_SUCI, nullptr, 0};
    Column inputs_, outputs_;
    std::vector<std::uint32_t> lengths_, statuses_;
    std::array<CLHSM_COLUMN, 2> columns_{};
};

} // namespace

std::unique_ptr<Workload> make_suci_a(const client::TokenSession& session, const WorkloadOptions& options) {
    return std::make_unique<SuciWorkload>(session, options, Scheme::profile_a);
}

std::unique_ptr<Workload> make_suci_b(const client::TokenSession& session, const WorkloadOptions& options) {
    return std::make_unique<SuciWorkload>(session, options, Scheme::profile_b);
}

} // namespace clhsm::bench
