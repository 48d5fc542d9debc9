#include "host/operations/signatures.h"

#include "host/crypto/cipher.h"

#include <openssl/core_names.h>

namespace clhsm::host {
namespace {

// DSA's signatures have the same DER form as ECDSA's.
using Pair = Handle<ECDSA_SIG, ECDSA_SIG_free>;
using DerPair = std::array<std::uint8_t, 2 * 72 + 12>;

class PairSigner final : public Worker {
public:
    explicit PairSigner(const Key& key) : context_(key.context(EVP_PKEY_sign_init)) {}

    Status process(const Inputs& inputs, ByteSpan& output) override {
        DerPair der{};
        std::size_t size = der.size();
        require(EVP_PKEY_sign(context_.get(), der.data(), &size, start_of(inputs[0]), inputs[0].size()), "sign");
        const std::uint8_t* start = der.data();
        const Pair pair(require(d2i_ECDSA_SIG(nullptr, &start, static_cast<long>(size)), "decode a signature"));
        const int half = static_cast<int>(output.size() / 2);
        require(BN_bn2binpad(ECDSA_SIG_get0_r(pair.get()), output.data(), half), "write r");
        require(BN_bn2binpad(ECDSA_SIG_get0_s(pair.get()), output.data() + half, half), "write s");
        return Status::ok;
    }

private:
    PkeyContext context_;
};

class PairVerifier final : public Worker {
public:
    explicit PairVerifier(const Key& key) : context_(key.context(EVP_PKEY_verify_init)) {}

    Status process(const Inputs& inputs, ByteSpan& /*output*/) override {
        return verify_pair(context_.get(), inputs[0], inputs[1]);
    }

private:
    PkeyContext context_;
};

// A context is spent by one signature, so each gets a copy of one that has been started.
template <bool signs>
class EdwardsWorker final : public Worker {
public:
    explicit EdwardsWorker(const Key& key, const EdwardsForm* form = nullptr)
        : started_(require(EVP_MD_CTX_new(), "allocate a context")),
          copy_(require(EVP_MD_CTX_new(), "allocate a context")) {
        const auto start = signs ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex;
        std::array parameters{OSSL_PARAM_construct_end(), OSSL_PARAM_construct_end(), OSSL_PARAM_construct_end()};
        if (form != nullptr) {
            if (!has_edwards_forms()) throw std::logic_error("this OpenSSL has only pure EdDSA");
            parameters[0] = text_parameter("instance", form->instance);
            if (!form->context.empty()) parameters[1] = bytes_parameter("context-string", form->context);
        }
        require(start(started_.get(), nullptr, nullptr, crypto_context(), nullptr, key.handle(), parameters.data()),
                "start EdDSA");
    }

    Status process(const Inputs& inputs, ByteSpan& output) override {
        require(EVP_MD_CTX_copy_ex(copy_.get(), started_.get()), "start EdDSA");
        const ByteView message = inputs[0];
        if constexpr (signs) {
            Bytes signature(output.size()); // apart from the output, as the message is read twice and may lie there
            std::size_t size = signature.size();
            require(EVP_DigestSign(copy_.get(), signature.data(), &size, start_of(message), message.size()), "sign");
            std::copy(signature.begin(), signature.end(), output.begin());
            return Status::ok;
        } else {
            const int result =
                EVP_DigestVerify(copy_.get(), inputs[1].data(), inputs[1].size(), start_of(message), message.size());
            return result == 1 ? Status::ok : Status::bad_signature;
        }
    }

private:
    DigestContext started_;
    DigestContext copy_;
};

template <class Kind>
std::shared_ptr<Worker> spare_worker(const Key& key) {
    return key.spares().borrow<Kind>([&] { return std::make_shared<Kind>(key); });
}

} // namespace

Status verify_pair(EVP_PKEY_CTX* context, ByteView digest, ByteView signature) {
    const Pair pair(require(ECDSA_SIG_new(), "allocate a signature"));
    const int half = static_cast<int>(signature.size() / 2);
    BigNumber r(require(BN_bin2bn(signature.data(), half, nullptr), "read r"));
    BigNumber s(require(BN_bin2bn(signature.data() + half, half, nullptr), "read s"));
    ECDSA_SIG_set0(pair.get(), r.release(), s.release());
    DerPair der{};
    std::uint8_t* end = der.data();
    require(i2d_ECDSA_SIG(pair.get(), &end), "encode a signature");
    const auto size = static_cast<std::size_t>(end - der.data());
    return EVP_PKEY_verify(context, der.data(), size, start_of(digest), digest.size()) == 1 ? Status::ok
                                                                                            : Status::bad_signature;
}

bool SignatureOperation::admits(ByteView data) const {
    return data.size() <= (kind_ == SignatureKind::pair ? max_item_bytes : max_held_size);
}

Admission Sign::admit(const Inputs& inputs) const {
    return admits(inputs[0]) ? Admission{Status::ok, signature_size_} : Admission{Status::bad_length};
}

std::shared_ptr<Worker> Sign::worker() const {
    if (form_) return std::make_shared<EdwardsWorker<true>>(*key_, &*form_);
    return kind_ == SignatureKind::pair ? spare_worker<PairSigner>(*key_) : spare_worker<EdwardsWorker<true>>(*key_);
}

Admission Verify::admit(const Inputs& inputs) const {
    if (!admits(inputs[0])) return {Status::bad_length};
    return {inputs[1].size() == signature_size_ ? Status::ok : Status::bad_signature_length};
}

std::shared_ptr<Worker> Verify::worker() const {
    if (form_) return std::make_shared<EdwardsWorker<false>>(*key_, &*form_);
    return kind_ == SignatureKind::pair ? spare_worker<PairVerifier>(*key_) : spare_worker<EdwardsWorker<false>>(*key_);
}

PointVerifier::PointVerifier(Curve curve)
    : key_(KeyBuilder().text(OSSL_PKEY_PARAM_GROUP_NAME, OBJ_nid2sn(facts_of(curve).nid)).build("EC")) {}

Status PointVerifier::verify(ByteView point, ByteView digest, ByteView signature) {
    if (EVP_PKEY_set1_encoded_public_key(key_.handle(), point.data(), point.size()) != 1) return Status::bad_point;
    return verify_pair(key_.context(EVP_PKEY_verify_init).get(), digest, signature);
}

} // namespace clhsm::host
