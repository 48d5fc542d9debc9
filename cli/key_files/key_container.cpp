// PKCS12_parse would take the first of several keys without a word, and drop a key of a type that OpenSSL lacks. So
// this goes through the bags itself.
#include "cli/key_files/key_container.h"

#include "cli/input/encodings.h"

#include <openssl/pkcs12.h>
#include <openssl/provider.h>

namespace clhsm::cli {
namespace {

constexpr std::int64_t most_iterations = 10000000;

void free_safes(STACK_OF(PKCS7) * safes) { sk_PKCS7_pop_free(safes, PKCS7_free); }
void free_bags(STACK_OF(PKCS12_SAFEBAG) * bags) { sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free); }

void require(bool condition, const char* reason = "the PKCS#12 file is damaged") {
    if (!condition) throw std::runtime_error(reason);
}

void check_iterations(const ASN1_INTEGER* given) {
    std::int64_t count = 1;
    require(given == nullptr || (ASN1_INTEGER_get_int64(&count, given) == 1 && count <= most_iterations),
            "the file's passphrase takes over 10,000,000 iterations, which is the limit");
}

template <class T, auto release>
Handle<T, release> parameters_of(const X509_ALGOR* algorithm, const ASN1_ITEM* type) {
    return Handle<T, release>(static_cast<T*>(ASN1_TYPE_unpack_sequence(type, algorithm->parameter)));
}

void check_cipher(const X509_ALGOR* cipher) {
    if (const auto older = parameters_of<PBEPARAM, PBEPARAM_free>(cipher, ASN1_ITEM_rptr(PBEPARAM)))
        return check_iterations(older->iter);
    const auto newer = parameters_of<PBE2PARAM, PBE2PARAM_free>(cipher, ASN1_ITEM_rptr(PBE2PARAM));
    if (!newer || OBJ_obj2nid(newer->keyfunc->algorithm) != NID_id_pbkdf2) return; // OpenSSL limits scrypt itself
    if (const auto kdf = parameters_of<PBKDF2PARAM, PBKDF2PARAM_free>(newer->keyfunc, ASN1_ITEM_rptr(PBKDF2PARAM)))
        check_iterations(kdf->iter);
}

class Opener {
public:
    explicit Opener(const AskPassphrase& ask) : ask_(ask) {
        // Windows, older Java and OpenSSL 1 put certificates under RC2.
        static const OSSL_PROVIDER* const legacy = OSSL_PROVIDER_try_load(nullptr, "legacy", 1);
        static_cast<void>(legacy);
    }

    void open(PKCS12* file) {
        if (PKCS12_mac_present(file) == 1) {
            const ASN1_INTEGER* iterations = nullptr;
            PKCS12_get0_mac(nullptr, nullptr, nullptr, &iterations, file);
            check_iterations(iterations);
            unlock([&](const char* passphrase, int size) { return PKCS12_verify_mac(file, passphrase, size) == 1; });
        }
        const Handle<STACK_OF(PKCS7), free_safes> safes(PKCS12_unpack_authsafes(file));
        require(safes != nullptr);
        for (int i = 0; i < sk_PKCS7_num(safes.get()); i++) open(sk_PKCS7_value(safes.get(), i));
    }

    void open(const X509_SIG* shrouded) {
        const X509_ALGOR* cipher = nullptr;
        X509_SIG_get0(shrouded, &cipher, nullptr);
        check_cipher(cipher);
        Handle<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> key;
        unlock([&](const char* passphrase, int size) {
            key.reset(PKCS8_decrypt(shrouded, passphrase, size));
            return key != nullptr;
        });
        items.push_back(write_der<Secret>(i2d_PKCS8_PRIV_KEY_INFO, key.get()));
    }

    std::vector<Secret> items;

private:
    // No passphrase and an empty one give different keys, and programs use both.
    template <class Attempt>
    void unlock(const Attempt& attempt) {
        if (passphrase_.empty()) {
            if (attempt(nullptr, 0) || attempt("", 0)) return;
            if (!ask_) refuse_encrypted();
            passphrase_ = ask_();
        }
        require(attempt(text_of(passphrase_).data(), static_cast<int>(passphrase_.size())),
                "the passphrase is wrong, or the file is damaged or has a cipher that OpenSSL lacks");
    }

    void open(PKCS7* safe) {
        Handle<STACK_OF(PKCS12_SAFEBAG), free_bags> bags;
        require(safe->d.ptr != nullptr);
        if (PKCS7_type_is_encrypted(safe)) {
            require(safe->d.encrypted->enc_data->enc_data != nullptr);
            check_cipher(safe->d.encrypted->enc_data->algorithm);
            unlock([&](const char* passphrase, int size) {
                bags.reset(PKCS12_unpack_p7encdata(safe, passphrase, size));
                return bags != nullptr;
            });
        } else {
            bags.reset(PKCS12_unpack_p7data(safe));
        }
        require(bags != nullptr);
        for (int i = 0; i < sk_PKCS12_SAFEBAG_num(bags.get()); i++) open(sk_PKCS12_SAFEBAG_value(bags.get(), i));
    }

    void open(const PKCS12_SAFEBAG* bag) {
        switch (PKCS12_SAFEBAG_get_nid(bag)) {
        case NID_pkcs8ShroudedKeyBag: return open(PKCS12_SAFEBAG_get0_pkcs8(bag));
        case NID_keyBag:
            return items.push_back(write_der<Secret>(i2d_PKCS8_PRIV_KEY_INFO, PKCS12_SAFEBAG_get0_p8inf(bag)));
        case NID_certBag: {
            const Handle<X509, X509_free> certificate(PKCS12_SAFEBAG_get1_cert(bag));
            require(certificate != nullptr);
            return items.push_back(write_der<Secret>(i2d_X509, certificate.get()));
        }
        default: require(false, "the PKCS#12 file holds something other than private keys and certificates");
        }
    }

    const AskPassphrase& ask_;
    Secret passphrase_;
};

} // namespace

std::optional<std::vector<Secret>> open_container(ByteView der, const AskPassphrase& ask) {
    const auto file = read_der<PKCS12, PKCS12_free>(d2i_PKCS12, der);
    const auto key = read_der<X509_SIG, X509_SIG_free>(d2i_X509_SIG, der);
    if (!file && !key) return std::nullopt;
    Opener opener(ask);
    file ? opener.open(file.get()) : opener.open(key.get());
    return std::move(opener.items);
}

} // namespace clhsm::cli
