// A partition for tests and benchmarks, which protects nothing: its key is fixed, and its PINs are quick to try.
#pragma once

#include "emulator/store/change.h"

namespace clhsm::emulator {

inline void make_throwaway_partition(const std::filesystem::path& home, CK_SLOT_ID slot, std::string_view label,
                                     const std::map<CK_USER_TYPE, std::string_view>& pins) {
    constexpr std::uint64_t pin_cost = 4;
    Store file(home);
    const auto login =
        Login::holding(slot, bytes_of("serial " + std::to_string(slot)), CKU_SO, Bytes(sealing_key_size, 0xcc));
    Change change(file, login, std::nullopt);
    change.record().label = to_bytes(bytes_of(label));
    for (const auto& [role, pin] : pins)
        change.record().roles[role] = {login.credential_for(role, bytes_of(pin), pin_cost)};
    change.log("partition-created");
    change.commit();
}

} // namespace clhsm::emulator
