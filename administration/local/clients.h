// The certificates of clhsmd's clients and members, and their wrong PINs, as a home's files have them.
#pragma once

#include "administration/types.h"

namespace clhsm::admin {

std::vector<ClientInfo> list_clients(const std::filesystem::path& home);
ClientInfo issue_certificate(emulator::Store& store, const CertificateRequest& request,
                             const std::function<void(ByteView)>& deliver);
void assign_slots(emulator::Store& store, const std::string& client, const std::set<CK_SLOT_ID>& slots);
Revoked revoke_certificate(emulator::Store& store, const std::string& client);

// It is in the list of clients, and so reaches the members.
Bytes recovery_key_of(const std::filesystem::path& home);
void replace_recovery_key(emulator::Store& store, ByteView public_key_info);

// These unlock clients on this member, which tells the others. The first returns whether it had any.
bool forget_wrong_pins_of(emulator::Store& store, const std::string& client);
void forget_wrong_pins_at(const std::filesystem::path& home, std::string_view serial, CK_USER_TYPE role);

} // namespace clhsm::admin
