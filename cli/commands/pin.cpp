#include "cli/input/pin.h"
#include "cli/access/home.h"
#include "cli/access/server_files.h"
#include "cli/output/list_filter.h"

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
    if (options.keeps_old_pin) print("The old one works too, until `clhsm pin retire`.\n");
    return all_good;
}

CK_USER_TYPE authority(const Options& options) { return options.acting_role.value_or(CKU_SO); }

emulator::OldPin old_pin(const Options& options) {
    return options.keeps_old_pin ? emulator::OldPin::is_kept : emulator::OldPin::ends;
}

void unlock_clients(const emulator::Store& store, const emulator::Login& login, CK_USER_TYPE role) {
    forget_wrong_pins(store.home(), [&](const network::WrongPins::Key& key) {
        return key.serial == text_of(login.serial) && key.role == role;
    });
}

} // namespace

ExitStatus pin_change(const Options& options) {
    return act(options, options.role.value_or(CKU_CRYPTO_OFFICER), "Changed the ", "'s PIN.",
               [&](emulator::Store& store, const emulator::Login& login, CK_USER_TYPE /*role*/) {
                   change_own_pin(store, login, read_new_pin(options), old_pin(options));
               });
}

ExitStatus pin_set(const Options& options) {
    return act(options, authority(options), "Set the ", "'s PIN.",
               [&](emulator::Store& store, const emulator::Login& login, CK_USER_TYPE role) {
                   set_pin(store, login, role, read_new_pin(options), old_pin(options));
                   unlock_clients(store, login, role);
               });
}

ExitStatus pin_retire(const Options& options) {
    return act(options, options.acting_role.value_or(options.role.value_or(CKU_CRYPTO_OFFICER)), "Retired the ",
               "'s old PIN.", emulator::retire_old_pin);
}

ExitStatus pin_unlock(const Options& options) {
    return act(options, authority(options), "Unlocked the ", ".",
               [&](emulator::Store& store, const emulator::Login& login, CK_USER_TYPE role) {
                   unlock_role(store, login, role);
                   unlock_clients(store, login, role);
               });
}

ExitStatus pin_remove(const Options& options) {
    return act(options, authority(options), "Removed the ", "'s PIN.", emulator::remove_role);
}

} // namespace clhsm::cli
