#include "cli/access/administrator.h"
#include "cli/access/connection.h"
#include "cli/commands/partition.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "support/text.h"

namespace clhsm::cli {
namespace {

// The slot of a partition that has this label but never got its user's PIN, as after an interrupted `init`.
std::optional<CK_SLOT_ID> unfinished_partition(const client::Module& module, const std::string& label) {
    for (const client::Token& token : module.tokens()) {
        if (!token.is_initialized() || token.label != label) continue;
        if ((token.info.flags & CKF_USER_PIN_INITIALIZED) == 0) return token.slot;
        throw std::runtime_error("partition " + in_quotes(label) + " exists already, and is left as it is");
    }
    return std::nullopt;
}

Secret read_new_pin(const PinSource& source, const std::string& file, const CK_TOKEN_INFO& limits) {
    Secret pin = read_pin(source, file, PinAge::fresh);
    if (characters_in(text_of(pin)) < limits.ulMinPinLen || pin.size() > limits.ulMaxPinLen) {
        throw std::runtime_error(std::string("the ") + source.what + " needs at least " +
                                 std::to_string(limits.ulMinPinLen) + " characters, and at most " +
                                 std::to_string(limits.ulMaxPinLen) + " bytes");
    }
    return pin;
}

} // namespace

ExitStatus init(const InitOptions& options) {
    const std::string& label = options.label;
    admin::check_partition_label(label);

    const client::Module module(client::bundled_module());
    unfinished_partition(module, label); // refuses a label in use before any PIN is asked for
    const CK_TOKEN_INFO limits = module.tokens().back().info;
    const Secret officer = read_new_pin(so_pin, options.so_pin_file, limits);
    const Secret user = read_new_pin(user_pin, options.pin_file, limits);

    const NamingTurn turn;
    const std::optional<CK_SLOT_ID> unfinished = unfinished_partition(module, label);
    const CK_SLOT_ID slot = unfinished ? *unfinished : client::initialize_token(module, label, officer);
    client::set_user_pin(module, slot, officer, user);
    print("Created partition " + in_quotes(label) + " in slot " + std::to_string(slot) + ".\n");
    return all_good;
}

} // namespace clhsm::cli
