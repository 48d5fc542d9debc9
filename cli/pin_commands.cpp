#include "cli/home.h"
#include "cli/list_filter.h"
#include "cli/pin.h"

namespace clhsm::cli {
namespace {

Secret read_new_pin(const Options& options) { return read_pin(new_pin, options.new_pin_file, PinAge::fresh); }

// Logs in as whoever acts on the options' role, and says what was done.
template <class Action>
ExitStatus act(const Options& options, CK_USER_TYPE actor, const char* before, const char* after,
               const Action& action) {
    const CK_USER_TYPE role = options.role.value_or(CKU_CRYPTO_OFFICER);
    Home home(options);
    action(home.store(), home.login(home.partition(), actor), role);
    print(before + std::string(emulator::name_of_role(role).title) + after + "\n");
    return all_good;
}

CK_USER_TYPE authority(const Options& options) { return options.acting_role.value_or(CKU_SO); }

} // namespace

ExitStatus pin_change(const Options& options) {
    return act(options, options.role.value_or(CKU_CRYPTO_OFFICER), "Changed the ", "'s PIN.",
               [&](emulator::Store& store, const emulator::Login& login, CK_USER_TYPE /*role*/) {
                   change_own_pin(store, login, read_new_pin(options));
               });
}

ExitStatus pin_set(const Options& options) {
    return act(options, authority(options), "Set the ", "'s PIN.",
               [&](emulator::Store& store, const emulator::Login& login, CK_USER_TYPE role) {
                   set_pin(store, login, role, read_new_pin(options));
               });
}

ExitStatus pin_unlock(const Options& options) {
    return act(options, authority(options), "Unlocked the ", ".", emulator::unlock_role);
}

ExitStatus pin_remove(const Options& options) {
    return act(options, authority(options), "Removed the ", "'s PIN.", emulator::remove_role);
}

} // namespace clhsm::cli
