// What a server gives a remote administrator only under its recovery key. docs/internals/store.md gives the format.
#pragma once

#include "host/crypto/ec_key.h"

namespace clhsm::emulator {

using RecoveryKey = std::shared_ptr<const host::EcKey>;

// These throw std::runtime_error unless it is a key on X25519 or P-256.
RecoveryKey read_recovery_key(ByteView public_key_info);
void check_recovery_key(const RecoveryKey& key);
// The SHA-256 of its SubjectPublicKeyInfo, in hex.
std::string fingerprint_of(const host::EcKey& key);

// What was sealed for one purpose does not open for another, so an answer to a challenge opens no backup.
Bytes seal_to(const RecoveryKey& key, std::string_view purpose, ByteView secret);
// Nothing if it was sealed to another key, or has been changed.
std::optional<Secret> open_with(const RecoveryKey& key, std::string_view purpose, ByteView sealed);

} // namespace clhsm::emulator
