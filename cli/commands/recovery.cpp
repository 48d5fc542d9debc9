#include "cli/access/administrator.h"
#include "cli/access/server.h"
#include "cli/commands/backup.h"
#include "cli/output/list_filter.h"

namespace clhsm::cli {
namespace {

std::string fingerprint_of(ByteView key) { return emulator::fingerprint_of(*emulator::read_recovery_key(key)); }

} // namespace

ExitStatus recovery_set(const RecoveryOptions& options) {
    const Bytes key = read_recovery_key_file(options.file, false)->public_key_info();
    const Administrator hsm(options);
    const Bytes old = hsm->recovery_key();
    if (!old.empty() && old != key && !options.yes)
        throw std::runtime_error(
            "there is a recovery key already, which its backups still need; give --yes to replace it");
    if (old != key) hsm->set_recovery_key(key);
    print("The recovery key is now " + fingerprint_of(key) + ". Only its public half is kept here.\n");
    return all_good;
}

ExitStatus recovery_show(const LoginOptions& options) {
    const Bytes key = Administrator(options)->recovery_key();
    print(key.empty() ? "There is no recovery key.\n" : fingerprint_of(key) + "\n");
    return key.empty() ? some_refused : all_good;
}

ExitStatus recovery_remove(const RecoveryOptions& options) {
    const Administrator hsm(options);
    if (!options.yes) throw std::runtime_error("no backup could then be made from afar; give --yes to do it");
    hsm->set_recovery_key({});
    print("Removed the recovery key. Keep its private half for as long as its backups.\n");
    return all_good;
}

} // namespace clhsm::cli
