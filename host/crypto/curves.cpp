#include "host/crypto/curves.h"

#include "support/der.h"

#include <openssl/objects.h>

#include <atomic>

namespace clhsm::host {

std::optional<Curve> curve_with_nid(int nid) {
    for (std::size_t index = 0; index < all_curves.size(); index++) {
        if (all_curves.at(index).nid == nid) return static_cast<Curve>(index);
    }
    return std::nullopt;
}

std::optional<Curve> curve_with_parameters(ByteView der) {
    constexpr std::size_t longest = 1024;
    if (der.empty() || der.size() > longest) return std::nullopt;
    const std::uint8_t* end = der.data();
    const Handle<EC_GROUP, EC_GROUP_free> group(d2i_ECPKParameters(nullptr, &end, static_cast<long>(der.size())));
    if (!group || end != der.data() + der.size()) return std::nullopt;
    return curve_with_nid(EC_GROUP_check_named_curve(group.get(), 0, nullptr));
}

const char* name_of(Curve curve) { return require(OBJ_nid2sn(facts_of(curve).nid), "name a curve"); }

Bytes identifier_of(Curve curve) {
    const ASN1_OBJECT* object = require(OBJ_nid2obj(facts_of(curve).nid), "identify a curve");
    return der::wrap(der::object_identifier, {{OBJ_get0_data(object), OBJ_length(object)}});
}

const EC_GROUP* group_of(Curve curve) {
    static std::array<std::atomic<EC_GROUP*>, all_curves.size()> groups{};
    std::atomic<EC_GROUP*>& kept = groups.at(static_cast<std::size_t>(curve));
    EC_GROUP* group = kept;
    if (group != nullptr) return group;
    EC_GROUP* made =
        require(EC_GROUP_new_by_curve_name_ex(crypto_context(), nullptr, facts_of(curve).nid), "load a curve");
    if (kept.compare_exchange_strong(group, made)) return made;
    EC_GROUP_free(made);
    return group;
}

} // namespace clhsm::host
