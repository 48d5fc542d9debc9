#include "reference/milenage.h"
#include "bench/harness/items.h"

#include <openssl/rand.h>

namespace clhsm::bench {
namespace {

using reference::random_bytes;

constexpr std::string_view network_name = "5G:mnc001.mcc001.3gppnetwork.org";
constexpr std::array<std::uint8_t, 2> amf{0x80, 0x00};

// Each item has its own wrapped Ki and SQN, and the module draws each RAND. Luna's vectors share OP. Whole 5G vectors
// each have a wrapped OPc, as in a core's database.
class MilenageWorkload final : public Workload {
public:
    MilenageWorkload(const client::TokenSession& session, const WorkloadOptions& options, bool is_5g)
        : session_(session),
          options_(options),
          is_5g_(is_5g),
          vector_size_(is_5g ? 80 : sizeof(reference::Milenage::Vector)),
          random_(fresh_random()),
          storage_key_(random_bytes(random_, 32)),
          op_(random_bytes(random_, 16)) {
        key_ = MilenageWorkload::make_key(session);
        CK_MILENAGE_SIGN_PARAMS& subscriber = parameters_.subscriber;
        std::copy(amf.begin(), amf.end(), subscriber.amf);
        if (is_5g) {
            subscriber.ulMilenageFlags = LUNA_5G_OPC | LUNA_5G_ENCRYPTED_OP;
            parameters_.pNetwork = client::input_pointer(bytes_of(network_name));
            parameters_.ulNetworkLen = network_name.size();
            mechanism_ = {CKM_CLHSM_5G_AKA, &parameters_, sizeof parameters_};
        } else {
            subscriber.pEncOPc = op_.data();
            subscriber.ulEncOPcLen = op_.size();
        }
    }

    CK_OBJECT_HANDLE make_key(const client::TokenSession& session) const override {
        return session.create(client::Template()
                                  .number(CKA_CLASS, CKO_SECRET_KEY)
                                  .number(CKA_KEY_TYPE, CKK_AES)
                                  .bytes(CKA_VALUE, storage_key_)
                                  .flag(CKA_SIGN, true));
    }

    void generate(std::size_t count) override {
        keys_.allocate(session_, false, count, 16);
        wrapped_.allocate(session_, options_.pinned, count, 24);
        if (is_5g_) opcs_.allocate(session_, false, count, 16);
        if (is_5g_) wrapped_opcs_.allocate(session_, options_.pinned, count, 24);
        sequences_.allocate(session_, options_.pinned, count, 6);
        vectors_.allocate(session_, options_.pinned, count, vector_size_);
        lengths_.resize(count);
        statuses_.resize(count);
        on_all_cores(count, [&](std::size_t begin, std::size_t end) {
            reference::Random random = fresh_random();
            reference::Milenage provisioning(storage_key_);
            for (std::size_t item = begin; item < end; item++) {
                keys_.set(item, random_bytes(random, 16));
                wrapped_.set(item, provisioning.wrap(keys_.at(item)));
                if (is_5g_) opcs_.set(item, random_bytes(random, 16));
                if (is_5g_) wrapped_opcs_.set(item, provisioning.wrap(opcs_.at(item)));
                sequences_.set(item, random_bytes(random, 6));
                if (is_damaged(item)) wrapped_.at(item).back() ^= 1;
            }
        });
    }

    CLHSM_BATCH batch() override {
        columns_ = {wrapped_.as(CLHSM_COLUMN_WRAPPED_KEY), sequences_.as(CLHSM_COLUMN_SEQUENCE),
                    vectors_.as(CLHSM_COLUMN_RESULT, lengths_.data())};
        if (is_5g_) columns_.push_back(wrapped_opcs_.as(CLHSM_COLUMN_OPERATOR_KEY));
        return {sizeof(CLHSM_BATCH), CKF_SIGN,        &mechanism_,      key_, statuses_.size(),
                columns_.data(),     columns_.size(), statuses_.data(), 0};
    }

    void poison() override {
        vectors_.fill(0xff);
        std::fill(lengths_.begin(), lengths_.end(), UINT32_MAX);
        std::fill(statuses_.begin(), statuses_.end(), UINT32_MAX);
    }

    bool is_right(std::size_t item) const override {
        if (is_damaged(item)) return statuses_[item] == CKR_WRAPPED_KEY_INVALID && vectors_.at(item)[0] == 0xff;
        thread_local reference::Milenage checker(storage_key_); // a vector does not depend on that key
        const ByteView rand = vectors_.at(item).first(16);
        const bool is_fresh = item % 2 == 0 || !same_bytes(rand, vectors_.at(item - 1).first(16));
        const auto expected = checker.vector(keys_.at(item), is_5g_ ? opcs_.at(item) : ByteView(op_), is_5g_, rand,
                                             join({sequences_.at(item), amf}));
        return statuses_[item] == CKR_OK && lengths_[item] == vector_size_ && is_fresh &&
               (is_5g_ ? same_bytes(vectors_.at(item), checker.for_5g(expected, amf, network_name))
                       : same_bytes(vectors_.at(item), expected));
    }

    bool checks_calls_later() const override { return true; }

    ItemCheck through_single_calls(CK_SESSION_HANDLE handle) override {
        return [this, handle](std::size_t item) {
            CLHSM_AKA_PARAMS parameters = parameters_;
            CK_MILENAGE_SIGN_PARAMS& subscriber = parameters.subscriber;
            subscriber.pEncKi = wrapped_.at(item).data();
            subscriber.ulEncKiLen = wrapped_.at(item).size();
            if (is_5g_) {
                subscriber.pEncOPc = wrapped_opcs_.at(item).data();
                subscriber.ulEncOPcLen = wrapped_opcs_.at(item).size();
            }
            std::copy_n(sequences_.at(item).begin(), sizeof subscriber.sqn, subscriber.sqn);
            CK_MECHANISM mechanism{mechanism_.mechanism, &parameters, mechanism_.ulParameterLen};
            CK_ULONG size = vector_size_;
            const client::Module& module = session_.module();
            module.check(module->C_SignInit(handle, &mechanism, key_), "start Milenage");
            statuses_[item] =
                static_cast<std::uint32_t>(module->C_Sign(handle, nullptr, 0, vectors_.at(item).data(), &size));
            lengths_[item] = static_cast<std::uint32_t>(size);
            return true;
        };
    }

    ItemCheck through_openssl() const override {
        return [this, network = std::make_shared<reference::Milenage>(storage_key_)](std::size_t item) {
            const auto key = network->unwrap(wrapped_.at(item));
            reference::Milenage::Block rand{};
            if (!key || RAND_bytes(rand.data(), rand.size()) != 1) return is_damaged(item);
            const auto opc = is_5g_ ? network->unwrap(wrapped_opcs_.at(item)) : std::nullopt;
            const auto vector =
                network->vector(*key, opc ? ByteView(*opc) : op_, is_5g_, rand, join({sequences_.at(item), amf}));
            if (is_5g_) network->for_5g(vector, amf, network_name);
            return same_bytes(*key, keys_.at(item));
        };
    }

private:
    const client::TokenSession& session_;
    WorkloadOptions options_;
    bool is_5g_;
    std::size_t vector_size_;
    reference::Random random_;
    Bytes storage_key_;
    Bytes op_;
    CK_OBJECT_HANDLE key_ = CK_INVALID_HANDLE;
    CLHSM_AKA_PARAMS parameters_{};
    CK_MECHANISM mechanism_{CKM_MILENAGE, &parameters_, sizeof parameters_.subscriber};
    Column keys_, wrapped_, opcs_, wrapped_opcs_, sequences_, vectors_;
    std::vector<std::uint32_t> lengths_, statuses_;
    std::vector<CLHSM_COLUMN> columns_;
};

} // namespace

std::unique_ptr<Workload> make_milenage(const client::TokenSession& session, const WorkloadOptions& options) {
    return std::make_unique<MilenageWorkload>(session, options, false);
}

std::unique_ptr<Workload> make_5g_aka(const client::TokenSession& session, const WorkloadOptions& options) {
    return std::make_unique<MilenageWorkload>(session, options, true);
}

} // namespace clhsm::bench
