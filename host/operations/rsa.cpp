#include "host/operations/rsa.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

namespace clhsm::host {
namespace {

template <class T>
T for_action(RsaAction action, T encrypt, T decrypt, T sign, T verify, T recover) {
    return std::array{encrypt, decrypt, sign, verify, recover}.at(static_cast<std::size_t>(action));
}

class RsaWorker final : public Worker {
public:
    explicit RsaWorker(const Key& key) : key_(key), block_(static_cast<std::size_t>(EVP_PKEY_get_size(key.handle()))) {}

    // A key is mostly used in one way, so its context is kept until the scheme changes.
    void take_up(const RsaScheme& scheme) {
        if (scheme_ == scheme) return;
        scheme_.reset();
        context_ = key_.context(for_action(scheme.action, EVP_PKEY_encrypt_init, EVP_PKEY_decrypt_init,
                                           EVP_PKEY_sign_init, EVP_PKEY_verify_init, EVP_PKEY_verify_recover_init));
        constexpr std::array modes{RSA_NO_PADDING, RSA_PKCS1_PADDING, RSA_PKCS1_PSS_PADDING, RSA_PKCS1_OAEP_PADDING};
        require(EVP_PKEY_CTX_set_rsa_padding(context_.get(), modes.at(static_cast<std::size_t>(scheme.padding))),
                "choose a padding");
        if (scheme.hash) set(text_parameter(OSSL_ALG_PARAM_DIGEST, name_of(*scheme.hash)));
        if (scheme.padding == RsaPadding::pss || scheme.padding == RsaPadding::oaep)
            set(text_parameter(OSSL_PKEY_PARAM_MGF1_DIGEST, name_of(scheme.mask_hash)));
        if (scheme.padding == RsaPadding::pss)
            require(EVP_PKEY_CTX_set_rsa_pss_saltlen(context_.get(), static_cast<int>(scheme.salt_size)),
                    "size a salt");
        if (!scheme.label.empty()) set(bytes_parameter(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, scheme.label));
        scheme_ = scheme;
    }

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const RsaScheme& scheme = scheme_.value();
        ByteView data = inputs[0];
        Secret widened;
        if (scheme.padding == RsaPadding::none) data = widened = join<Secret>({Bytes(block_ - data.size()), data});
        if (scheme.action == RsaAction::verify) {
            const int result =
                EVP_PKEY_verify(context_.get(), inputs[1].data(), inputs[1].size(), start_of(data), data.size());
            return result == 1 ? Status::ok : Status::bad_signature;
        }

        const auto run = for_action<decltype(&EVP_PKEY_sign)>(scheme.action, EVP_PKEY_encrypt, EVP_PKEY_decrypt,
                                                              EVP_PKEY_sign, nullptr, EVP_PKEY_verify_recover);
        Secret result(block_);
        std::size_t size = result.size();
        if (run(context_.get(), result.data(), &size, start_of(data), data.size()) != 1 || size > output.size()) {
            return for_action(scheme.action, Status::bad_data, Status::bad_mac, Status::bad_data, Status::bad_signature,
                              Status::bad_signature);
        }
        output = output.first(size);
        std::copy_n(result.begin(), size, output.begin());
        return Status::ok;
    }

private:
    void set(const OSSL_PARAM& parameter) {
        const std::array list{parameter, OSSL_PARAM_construct_end()};
        require(EVP_PKEY_CTX_set_params(context_.get(), list.data()), "set up RSA");
    }

    const Key& key_;
    std::size_t block_;
    PkeyContext context_;
    std::optional<RsaScheme> scheme_;
};

} // namespace

RsaOperation::RsaOperation(KeyPointer key, RsaScheme scheme)
    : key_(std::move(key)),
      scheme_(std::move(scheme)),
      bits_(static_cast<std::size_t>(EVP_PKEY_get_bits(key_->handle()))),
      size_((bits_ + 7) / 8) {}

std::optional<std::size_t> RsaOperation::longest_data() const {
    constexpr std::size_t pkcs1_overhead = 11;
    constexpr std::size_t digest_info_overhead = 19;
    const std::size_t digest = scheme_.hash ? digest_size(*scheme_.hash) : 0;
    const auto if_room = [](bool has_room, std::size_t size) { return has_room ? std::optional(size) : std::nullopt; };
    switch (scheme_.padding) {
    case RsaPadding::none: return size_;
    case RsaPadding::oaep: return if_room(size_ >= 2 * digest + 2, size_ - 2 * digest - 2);
    case RsaPadding::pss:
        return if_room(scheme_.salt_size < size_ && (bits_ + 6) / 8 >= digest + scheme_.salt_size + 2, digest);
    default:
        return scheme_.hash ? if_room(size_ >= digest + digest_info_overhead + pkcs1_overhead, digest)
                            : size_ - pkcs1_overhead;
    }
}

bool RsaOperation::has_exact_size() const {
    return scheme_.action != RsaAction::decrypt && scheme_.action != RsaAction::recover;
}

Admission RsaOperation::admit(const Inputs& inputs) const {
    const std::size_t longest = longest_data().value();
    const std::size_t size = inputs[0].size();
    if (!has_exact_size()) {
        // The standard has the caller expect a whole block, and OpenSSL's implicit rejection may fill any part of it.
        if (size == size_) return {Status::ok, size_};
        return {scheme_.action == RsaAction::decrypt ? Status::bad_length : Status::bad_signature_length};
    }
    const bool is_digest = scheme_.hash && scheme_.action != RsaAction::encrypt;
    if (is_digest ? size != longest : size > longest) return {Status::bad_length};
    if (scheme_.action != RsaAction::verify) return {Status::ok, size_};
    return {inputs[1].size() == size_ ? Status::ok : Status::bad_signature_length};
}

std::shared_ptr<Worker> RsaOperation::worker() const {
    auto worker = key_->spares().borrow<RsaWorker>([&] { return std::make_shared<RsaWorker>(*key_); });
    worker->take_up(scheme_);
    return worker;
}

} // namespace clhsm::host
