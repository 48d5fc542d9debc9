#include "emulator/store/recent_pins.h"

#include "host/crypto/mac.h"

namespace clhsm::emulator {

RecentPins::RecentPins() : key_(sealing_key_size) { host::fill_random(key_); }

std::optional<Login> RecentPins::try_pin(CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role,
                                         ByteView pin) {
    const RoleRecord& holder = record.roles.at(role);
    FieldWriter opened;
    opened.number(slot).number(role).bytes(record.serial).bytes(holder.credential.sealed_key);
    opened.bytes(holder.old_credential.value_or(Credential()).sealed_key);
    Secret name = host::Mac(host::Hash::sha256, key_).update(opened.result()).update(pin).finish();
    if (const std::lock_guard lock(mutex_); logins_.contains(name)) return logins_.at(name).first;

    std::optional<Login> login = emulator::try_pin(slot, record, role, pin);
    const std::lock_guard lock(mutex_);
    if (login) logins_.try_emplace(std::move(name), *login, host::Clock::now());
    return login;
}

void RecentPins::drop_old() {
    const std::lock_guard lock(mutex_);
    std::erase_if(logins_,
                  [](const auto& entry) { return host::Clock::now() - entry.second.second > std::chrono::minutes(1); });
}

} // namespace clhsm::emulator
