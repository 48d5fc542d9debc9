// CKM_ECDH1_DERIVE.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/keys.h"

namespace clhsm::emulator {

Secret derive_ecdh(const CK_MECHANISM& given, const host::EcKey& base, std::optional<std::size_t> size) {
    const auto parameters = read_structure<CK_ECDH1_DERIVE_PARAMS>(given.pParameter, given.ulParameterLen);
    const ByteView info = read_bytes(parameters.pSharedData, parameters.ulSharedDataLen);
    const ByteView peer = bare_point(base.curve(), read_bytes(parameters.pPublicData, parameters.ulPublicDataLen));
    const std::optional<Secret> secret = host::Agreement(base).with(peer);
    if (!secret)
        throw Error(CKR_MECHANISM_PARAM_INVALID, "the peer's point is malformed, off the curve or of low order");

    const std::size_t wanted = size.value_or(secret->size());
    if (parameters.kdf == CKD_NULL) {
        require_parameter(info.empty(), "CKD_NULL takes no shared data");
        require(wanted <= secret->size(), CKR_TEMPLATE_INCONSISTENT,
                "CKA_VALUE_LEN is more than the shared secret has");
        return to_secret(ByteView(*secret).last(wanted)); // the standard drops bytes from the leading end
    }
    Secret derived(wanted);
    host::X963Kdf(read_x963_kdf(parameters.kdf)).derive(*secret, info, derived);
    return derived;
}

} // namespace clhsm::emulator
