// Changes to a partition itself: its life, its roles and its policy. Each is logged. The module and the command
// both come here.
#pragma once

#include "emulator/store/change.h"

namespace clhsm::emulator {

// A PIN that is kept works beside the new one until it is retired, and its tickets go on holding.
enum class OldPin { ends, is_kept };
constexpr OldPin last_of(OldPin /*any*/) { return OldPin::is_kept; }

// `replaced` is the security officer's login to the partition that the slot holds, which is erased.
void initialize_partition(Store& store, CK_SLOT_ID slot, const std::optional<Login>& replaced, ByteView so_pin,
                          ByteView label);

// These are the security officer's, and throw CKR_USER_NOT_LOGGED_IN for anyone else. But the crypto officer may
// set and unlock the crypto user's PIN, as on a Luna, and a partition whose security officer is locked out needs no
// login to be deleted.
void set_pin(Store& store, const Login& login, CK_USER_TYPE role, ByteView pin, OldPin old = OldPin::ends);
void unlock_role(Store& store, const Login& login, CK_USER_TYPE role);
void remove_role(Store& store, const Login& login, CK_USER_TYPE role);
void change_policy(Store& store, const Login& login, const std::function<void(Policy&)>& edit);
void rename_partition(Store& store, const Login& login, ByteView label);
void delete_partition(Store& store, const Login& login);
// It has no PIN left to ask for.
void delete_damaged_partition(Store& store, CK_SLOT_ID slot);
// This reaches private objects too, which the security officer cannot see through PKCS#11.
void set_trust(Store& store, const Login& login, std::uint64_t object_id, const Attributes& as_last_seen,
               bool is_trusted);

void change_own_pin(Store& store, const Login& login, ByteView pin, OldPin old = OldPin::ends);
// Ends a PIN that was kept. The logins that it gave go on. The role itself may do this too.
void retire_old_pin(Store& store, const Login& login, CK_USER_TYPE role);

// Has each chain of the audit log start at its position, if that is a later one. The members follow.
void prune_log(Store& store, const Login& login, const std::vector<AuditPosition>& starts, const std::string& note);

std::string describe_policy(const Policy& policy);

} // namespace clhsm::emulator
