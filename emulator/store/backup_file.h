// The encrypted, authenticated file that holds a backup. docs/internals/store.md gives the format.
#pragma once

#include "emulator/store/recovery.h"

#include <map>
#include <string>

namespace clhsm::emulator {

constexpr std::uint64_t backup_format_version = 3;
constexpr std::size_t max_backup_size = std::size_t{1} << 30;
constexpr std::size_t backup_header_size = 32;

struct Backup {
    using Files = std::map<std::string, Secret>;

    std::uint64_t format = 0;
    Secret partitions;
    Files files; // those beside the store, by name
};

// These throw std::runtime_error, which tells a file that is cut short from one that is changed, and both from a
// wrong passphrase.
void check_new_passphrase(ByteView passphrase);
Bytes seal_backup(ByteView partitions, const Backup::Files& files, ByteView passphrase);
// A backup's file within another, which only the recovery key opens.
Bytes seal_to_recovery_key(ByteView file, const RecoveryKey& key);
// The size that a file with this header must have.
std::size_t size_of_backup(ByteView header);
// All that can be checked with no secret. Returns the fingerprint of the recovery key that it needs, if any.
std::string check_backup(ByteView file);
// Gives the file within.
Secret open_with_recovery_key(ByteView file, const RecoveryKey& key);
Backup open_backup(ByteView file, ByteView passphrase);

} // namespace clhsm::emulator
