#include "host/operations/slh_dsa.h"

#include "host/crypto/cipher.h"

namespace clhsm::host {
namespace {

class SlhDsaWorker final : public Worker {
public:
    SlhDsaWorker(bool signs, const Key& key) : signs_(signs), key_(key) {}

    Status process(const Inputs& inputs, ByteSpan& output) override {
        int encodes_message = 0;
        int is_deterministic = inputs[0].empty() ? 1 : 0;
        const std::array parameters{OSSL_PARAM_construct_int("message-encoding", &encodes_message),
                                    OSSL_PARAM_construct_int("deterministic", &is_deterministic),
                                    OSSL_PARAM_construct_end()};
        const DigestContext context(require(EVP_MD_CTX_new(), "allocate a context"));
        const auto start = signs_ ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex;
        require(start(context.get(), nullptr, nullptr, crypto_context(), nullptr, key_.handle(), parameters.data()),
                "start SLH-DSA");
        const Bytes message = join({inputs[1], inputs[2]});
        if (!signs_) {
            const int result =
                EVP_DigestVerify(context.get(), inputs[0].data(), inputs[0].size(), start_of(message), message.size());
            return result == 1 ? Status::ok : Status::bad_signature;
        }
        std::size_t size = output.size();
        require(EVP_DigestSign(context.get(), output.data(), &size, start_of(message), message.size()), "sign");
        return Status::ok;
    }

private:
    bool signs_;
    const Key& key_;
};

} // namespace

Admission SlhDsa::admit(const Inputs& inputs) const {
    if (inputs[2].size() > max_held_size) return {Status::bad_length};
    if (signs_) return {Status::ok, key_->set().result_size};
    return {inputs[0].size() == key_->set().result_size ? Status::ok : Status::bad_signature_length};
}

std::shared_ptr<Worker> SlhDsa::worker() const { return std::make_shared<SlhDsaWorker>(signs_, *key_); }

} // namespace clhsm::host
