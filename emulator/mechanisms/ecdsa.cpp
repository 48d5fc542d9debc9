// CKM_ECDSA and CKM_ECDSA_SHA256.
#include "host/operations/ecdsa.h"

#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"

namespace clhsm::emulator {

Task prepare_ecdsa(Use use, const CK_MECHANISM& given, KeyPointer key) {
    require_no_parameters(given);
    const auto operation_on = [&](host::SignedData data) -> std::unique_ptr<host::Operation> {
        if (use == Use::sign) return std::make_unique<host::EcdsaSign>(data, key);
        return std::make_unique<host::EcdsaVerify>(data, key);
    };
    Task task;
    if (given.mechanism == CKM_ECDSA_SHA256) {
        task.operation = operation_on(host::SignedData::sha256_message);
        task.prehash = host::Hash::sha256;
        task.on_digest = operation_on(host::SignedData::digest);
    } else {
        task.operation = operation_on(host::SignedData::digest);
    }
    if (use == Use::verify) task.verifying_key = std::move(key);
    return task;
}

} // namespace clhsm::emulator
