// OpenSSL's X509_REQ takes only keys that OpenSSL knows, and before version 3.5 those leave out ML-DSA.
#include "cli/key_files/certificate_request.h"

#include "cli/input/encodings.h"
#include "host/crypto/key.h"
#include "support/der.h"
#include "support/text.h"

#include <openssl/x509v3.h>

namespace clhsm::cli {
namespace {

using host::require;

constexpr std::size_t longest_names = 8192;

// A backslash takes the meaning from the character after it.
std::vector<std::string> parts_of(std::string_view subject) {
    std::vector<std::string> parts(1);
    for (std::size_t at = subject.starts_with('/') ? 1 : 0; at < subject.size(); at++) {
        if (subject[at] == '/') {
            parts.emplace_back();
        } else {
            parts.back() += subject[subject[at] == '\\' && at + 1 < subject.size() ? ++at : at];
        }
    }
    if (parts.size() > 1 && parts.back().empty()) parts.pop_back();
    return parts;
}

Bytes name_from(const std::string& subject) {
    if (!subject.starts_with('/') && std::ranges::count(subject, '=') != 1)
        throw std::runtime_error("--subject is written as /C=DE/O=Example/CN=udm.example");
    const Handle<X509_NAME, X509_NAME_free> name(require(X509_NAME_new(), "make a name"));
    for (const std::string& part : parts_of(subject)) {
        std::string_view value = part;
        const std::string field(trim(take_until(value, '=')));
        if (value.empty() ||
            X509_NAME_add_entry_by_txt(name.get(), field.c_str(), MBSTRING_UTF8, bytes_of(value).data(),
                                       static_cast<int>(value.size()), -1, 0) != 1)
            throw std::runtime_error("--subject cannot have " + in_quotes(part) +
                                     ": the field is unknown, or its value too long or short");
    }
    return write_der(i2d_X509_NAME, name.get());
}

// The request for a subjectAltName, or nothing.
Bytes attribute_for(const AlternativeNames& others) {
    const Handle<GENERAL_NAMES, GENERAL_NAMES_free> names(require(GENERAL_NAMES_new(), "make a list of names"));
    for (const auto& [kind, texts] :
         {std::pair(GEN_DNS, &others.hosts), {GEN_IPADD, &others.addresses}, {GEN_URI, &others.uris}}) {
        for (const std::string& text : *texts) {
            const bool is_ascii =
                !text.empty() && std::ranges::all_of(text, [](char one) { return one > ' ' && one < 0x7f; });
            GENERAL_NAME* name =
                is_ascii ? a2i_GENERAL_NAME(nullptr, nullptr, nullptr, kind, text.c_str(), 0) : nullptr;
            if (name == nullptr)
                throw std::runtime_error(in_quotes(text) +
                                         (kind == GEN_IPADD ? " is no IP address" : " must be ASCII, with no spaces"));
            require(sk_GENERAL_NAME_push(names.get(), name) > 0 ? 1 : 0, "add a name");
        }
    }
    if (sk_GENERAL_NAME_num(names.get()) == 0) return {};
    const Handle<X509_EXTENSION, X509_EXTENSION_free> extension(
        require(X509V3_EXT_i2d(NID_subject_alt_name, 0, names.get()), "encode the names"));
    const Bytes encoded = write_der(i2d_X509_EXTENSION, extension.get());
    if (encoded.size() > longest_names) throw std::runtime_error("a request has at most 8,192 bytes of names");
    return der::wrap(der::sequence, {write_der(i2d_ASN1_OBJECT, OBJ_nid2obj(NID_ext_req)),
                                     der::wrap(der::set, {der::wrap(der::sequence, {encoded})})});
}

struct Algorithm {
    CK_MECHANISM_TYPE mechanism;
    Bytes identifier;
};

Algorithm algorithm_for(CK_KEY_TYPE type, ByteView public_key_info) {
    const auto info = read_der<X509_PUBKEY, X509_PUBKEY_free>(d2i_X509_PUBKEY, public_key_info);
    int size = 0;
    X509_ALGOR* own = nullptr;
    require(info ? X509_PUBKEY_get0_param(nullptr, nullptr, &size, &own, info.get()) : 0, "read the public key");
    const auto named = [](int nid, ByteView parameters = {}) {
        return der::wrap(der::sequence, {write_der(i2d_ASN1_OBJECT, OBJ_nid2obj(nid)), parameters});
    };
    const Bytes same = write_der(i2d_X509_ALGOR, own);
    switch (type) {
    case CKK_RSA: return {CKM_SHA256_RSA_PKCS, named(NID_sha256WithRSAEncryption, Bytes{5, 0})};
    case CKK_EC: // its hash is as long as a coordinate
        return size <= 1 + 2 * 32   ? Algorithm{CKM_ECDSA_SHA256, named(NID_ecdsa_with_SHA256)}
               : size <= 1 + 2 * 48 ? Algorithm{CKM_ECDSA_SHA384, named(NID_ecdsa_with_SHA384)}
                                    : Algorithm{CKM_ECDSA_SHA512, named(NID_ecdsa_with_SHA512)};
    case CKK_EC_EDWARDS: return {CKM_EDDSA, same};
    case CKK_ML_DSA: return {CKM_ML_DSA, same};
    case CKK_SLH_DSA: return {CKM_SLH_DSA, same};
    default: throw std::runtime_error("a request is signed by an RSA, ECDSA, EdDSA, ML-DSA or SLH-DSA key");
    }
}

Bytes ecdsa_in_der(ByteView signature) {
    const auto half = static_cast<int>(signature.size() / 2);
    const Handle<ECDSA_SIG, ECDSA_SIG_free> pair(require(ECDSA_SIG_new(), "make a signature"));
    require(ECDSA_SIG_set0(pair.get(), BN_bin2bn(signature.data(), half, nullptr),
                           BN_bin2bn(signature.data() + half, half, nullptr)),
            "encode a signature");
    return write_der(i2d_ECDSA_SIG, pair.get());
}

} // namespace

RequestedNames::RequestedNames(std::string subject, const AlternativeNames& others)
    : attributes_(attribute_for(others)) {
    if (subject.empty() && others.hosts.empty()) throw std::runtime_error("give --subject, or --dns");
    if (subject.size() > longest_names / 4) throw std::runtime_error("--subject has at most 2,048 bytes");
    if (subject.empty()) subject = "/CN=" + others.hosts.front();
    subject_ = name_from(subject);
}

Bytes RequestedNames::request_for(CK_KEY_TYPE type, ByteView public_key_info, const Sign& sign) const {
    const Algorithm algorithm = algorithm_for(type, public_key_info);
    const Bytes body = der::wrap(der::sequence, {der::wrap(der::integer, {Bytes{0}}), subject_, public_key_info,
                                                 der::wrap(der::first_list, {attributes_})});
    const Bytes signature = sign(algorithm.mechanism, body);
    if (body.size() + signature.size() > UINT16_MAX - 256) throw std::runtime_error("the request would be too long");
    return der::wrap(der::sequence,
                     {body, algorithm.identifier,
                      der::wrap(der::bit_string, {Bytes{0}, type == CKK_EC ? ecdsa_in_der(signature) : signature})});
}

} // namespace clhsm::cli
