#include "emulator/objects/description.h"

#include "emulator/objects/ec_keys.h"
#include "emulator/objects/post_quantum_keys.h"
#include "emulator/objects/schema.h"
#include "host/crypto/modular_keys.h"
#include "support/text.h"

namespace clhsm::emulator {

constexpr std::size_t longest_shown = 64;

std::string class_name_of(const Attributes& object) {
    switch (object.number(CKA_CLASS)) {
    case CKO_DATA: return "data";
    case CKO_CERTIFICATE: return "certificate";
    case CKO_PUBLIC_KEY: return "public-key";
    case CKO_PRIVATE_KEY: return "private-key";
    case CKO_SECRET_KEY: return "secret-key";
    default: return "parameters";
    }
}

std::string type_name_of(const Attributes& object) {
    if (!object.has(CKA_KEY_TYPE)) return {};
    if ((shape_of(object) & (ec_public | ec_private)) != 0) return host::name_of(curve_of(object));
    if ((shape_of(object) & (pq_public | pq_private)) != 0) return parameter_set_of(object).name;
    const auto bits_in = [&](CK_ATTRIBUTE_TYPE type) { return std::to_string(host::bit_length(object.bytes(type))); };
    const auto length = [&] { return std::to_string(8 * object.number(CKA_VALUE_LEN)); };
    switch (object.number(CKA_KEY_TYPE)) {
    case CKK_RSA: return "rsa-" + bits_in(CKA_MODULUS);
    case CKK_DSA: return "dsa-" + bits_in(CKA_PRIME);
    case CKK_DH: return "dh-" + bits_in(CKA_PRIME);
    case CKK_AES: return "aes-" + length();
    case CKK_HSS: return "hss";
    case CKK_DES2: return "des2";
    case CKK_DES3: return "des3";
    default: return "generic-" + length();
    }
}

std::string describe_kind(const Attributes& object) {
    const std::string type = type_name_of(object);
    return class_name_of(object) + (type.empty() ? "" : " " + type) + " ouid=" + to_hex(object.bytes(CKA_OUID));
}

std::string start_in_hex(ByteView value) {
    return to_hex(value.first(std::min(value.size(), longest_shown))) + (value.size() > longest_shown ? "..." : "");
}

std::string start_in_quotes(ByteView value) {
    return in_quotes(text_of(value).substr(0, longest_shown)) + (value.size() > longest_shown ? "..." : "");
}

std::string describe_names(const Attributes& object) {
    const std::string id = start_in_hex(object.bytes_or_none(CKA_ID));
    return (id.empty() ? "" : "id=" + id + " ") + "label=" + start_in_quotes(object.bytes_or_none(CKA_LABEL));
}

} // namespace clhsm::emulator
