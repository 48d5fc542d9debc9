#include "cli/commands/pin.h"

#include "cli/access/administrator.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"

namespace clhsm::cli {
namespace {

CK_USER_TYPE role_of(const PinOptions& options) { return options.role.value_or(CKU_CRYPTO_OFFICER); }

// Logs in as whoever acts on the options' role, and says what was done.
template <class Action>
ExitStatus act(const PinOptions& options, CK_USER_TYPE usual_actor, const char* before, const char* after,
               const Action& action) {
    const Administrator hsm(options);
    std::invoke(action, *hsm.log_in(hsm.partition(), options.acting_role.value_or(usual_actor)), role_of(options));
    print(before + std::string(emulator::name_of_role(role_of(options)).title) + after + "\n");
    return all_good;
}

template <class Set>
ExitStatus give_new_pin(const NewPinOptions& options, CK_USER_TYPE usual_actor, const char* before, const Set& set) {
    act(options, usual_actor, before, "'s PIN.", [&](admin::Login& login, CK_USER_TYPE /*role*/) {
        set(login, read_pin(new_pin, options.new_pin_file, PinAge::fresh),
            options.keeps_old_pin ? emulator::OldPin::is_kept : emulator::OldPin::ends);
    });
    if (options.keeps_old_pin) print("The old one works too, until `clhsm pin retire`.\n");
    return all_good;
}

} // namespace

ExitStatus pin_change(const NewPinOptions& options) {
    return give_new_pin(options, role_of(options), "Changed the ", std::mem_fn(&admin::Login::change_own_pin));
}

ExitStatus pin_set(const NewPinOptions& options) {
    return give_new_pin(options, CKU_SO, "Set the ", [&](admin::Login& login, ByteView pin, emulator::OldPin old) {
        login.set_pin(role_of(options), pin, old);
    });
}

ExitStatus pin_retire(const PinOptions& options) {
    return act(options, role_of(options), "Retired the ", "'s old PIN.", &admin::Login::retire_old_pin);
}

ExitStatus pin_unlock(const PinOptions& options) {
    return act(options, CKU_SO, "Unlocked the ", ".", &admin::Login::unlock);
}

ExitStatus pin_remove(const PinOptions& options) {
    return act(options, CKU_SO, "Removed the ", "'s PIN.", &admin::Login::remove_pin);
}

} // namespace clhsm::cli
