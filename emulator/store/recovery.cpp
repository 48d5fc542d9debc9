#include "emulator/store/recovery.h"

#include "emulator/store/records.h"
#include "host/operations/ecies.h"
#include "support/text.h"

#include <openssl/x509.h>

namespace clhsm::emulator {
namespace {

// A SUCI's scheme, with AES-256 and a whole MAC.
host::EciesScheme scheme_for(std::string_view purpose) {
    return {.key_size = 32, .tag_size = 32, .mac_info = join({bytes_of("clhsm recovery "), bytes_of(purpose)})};
}

std::optional<Secret> run(const host::Operation& operation, ByteView input) {
    const host::Inputs inputs{input};
    const host::Admission admission = operation.admit(inputs);
    if (admission.status != host::Status::ok) return std::nullopt;
    Secret output(admission.output_size);
    ByteSpan written = output;
    if (operation.worker()->process(inputs, written) != host::Status::ok) return std::nullopt;
    output.resize(written.size());
    return output;
}

} // namespace

void check_recovery_key(const RecoveryKey& key) {
    if (!key || (key->curve() != host::Curve::x25519 && key->curve() != host::Curve::p256))
        throw std::runtime_error("a recovery key is on X25519 or P-256");
}

RecoveryKey read_recovery_key(ByteView public_key_info) {
    const std::uint8_t* next = public_key_info.data();
    host::Pkey decoded(d2i_PUBKEY(nullptr, &next, static_cast<long>(public_key_info.size())));
    RecoveryKey key = decoded ? host::EcKey::from_public(host::Key(std::move(decoded))) : nullptr;
    check_recovery_key(key);
    return key;
}

std::string fingerprint_of(const host::EcKey& key) { return to_hex(digest_of({key.public_key_info()})); }

Bytes seal_to(const RecoveryKey& key, std::string_view purpose, ByteView secret) {
    const std::optional<Secret> sealed = run(host::EciesEncrypt(key, scheme_for(purpose)), secret);
    if (!sealed) throw std::runtime_error("nothing can be sealed to that recovery key");
    return to_bytes(*sealed);
}

std::optional<Secret> open_with(const RecoveryKey& key, std::string_view purpose, ByteView sealed) {
    return run(host::EciesDecrypt(key, scheme_for(purpose)), sealed);
}

} // namespace clhsm::emulator
