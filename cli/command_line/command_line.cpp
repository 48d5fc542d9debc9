#include "cli/command_line/command_line.h"

#include "cli/input/encodings.h"

namespace clhsm::cli {

CommandLine::CommandLine()
    : app_(
          "Manages clhsm's partitions and keys, wraps subscribers' keys, de-conceals SUCIs, verifies vehicles' "
          "messages, and ciphers packets.",
          "clhsm") {
    app_.set_version_flag("--version", "clhsm " CLHSM_VERSION);
    app_.footer(
        "Exit status: 0 all good, 1 some items refused, 2 could not run.\n"
        "Environment: CLHSM_HOME, CLHSM_SERVER, CLHSM_CLIENT_CERT, CLHSM_DEVICE, CLHSM_PIN, CLHSM_SO_PIN, "
        "CLHSM_AUDITOR_PIN, "
        "CLHSM_NEW_PIN, CLHSM_BACKUP_PASSPHRASE, CLHSM_KEY_PASSPHRASE.");
    app_.require_subcommand(1);
    add_partition(app_, before_verb_);
    add_pin_file(app_, before_verb_);
}

int CommandLine::run(int argc, char** argv) {
    return run_program(app_, argc, argv, [&] { return chosen_(); });
}

void CommandLine::fill_in(LoginOptions& options) const {
    if (options.partition.empty()) options.partition = before_verb_.partition;
    if (options.pin_file.empty()) options.pin_file = before_verb_.pin_file;
}

void add_partition(CLI::App& verb, LoginOptions& options) {
    verb.add_option("--partition", options.partition, "Needed if there are several")->type_name("LABEL");
}

void add_pin_file(CLI::App& verb, LoginOptions& options) { add_file(verb, "--pin-file", options.pin_file, "the PIN"); }

void add_so_pin_file(CLI::App& verb, LoginOptions& options) {
    add_file(verb, "--so-pin-file", options.so_pin_file, "the security officer's PIN");
}

void add_so(CLI::App& verb, LoginOptions& options) {
    add_partition(verb, options);
    add_so_pin_file(verb, options);
}

void add_user(CLI::App& verb, LoginOptions& options) {
    add_partition(verb, options);
    add_pin_file(verb, options);
    add_role(verb, "--role", options.role, {"officer", "limited", "user"}, "Whose PIN it is; the default is officer");
}

void add_token(CLI::App& verb, TokenOptions& options) {
    add_user(verb, options);
    verb.add_option("--uri", options.uri, "Use the token that this PKCS#11 URI names, in any module")
        ->excludes("--partition");
}

void add_picking(CLI::App& verb, PickOptions& options, CLI::Option* key_id) {
    add_hex(verb, "--id", options.id, "Pick by CKA_ID")
        ->excludes(key_id != nullptr ? key_id : add_key_id(verb, options.key_id));
    verb.add_option("--label", options.label, "Pick by label");
    add_hex(verb, "--ouid", options.ouid, "Pick the one object that has this");
    verb.add_option("--class", options.object_class, "Pick only these")
        ->check(CLI::IsMember({"private-key", "public-key", "secret-key", "certificate", "data", "parameters"}));
}

void add_recovery_key(CLI::App& verb, LoginOptions& options) {
    add_file(verb, "--recovery-key", options.recovery_key_file, "the recovery key's private half, for work from afar,");
}

void add_file(CLI::App& verb, const std::string& name, std::string& target, const std::string& what) {
    verb.add_option(name, target, "Read " + what + " from this file")->type_name("FILE");
}

CLI::Option* add_json(CLI::App& verb, bool& target) { return verb.add_flag("--json", target, "Print JSON"); }

void add_yes(CLI::App& verb, bool& target) { verb.add_flag("--yes", target, "Do it; it cannot be undone"); }

CLI::Option* add_role(CLI::App& verb, const std::string& name, emulator::Role& target,
                      const std::vector<std::string>& words, const std::string& help) {
    const auto store = [&target](const std::string& word) {
        for (const emulator::RoleName& role : emulator::all_roles) {
            if (role.word == word) target = role.type;
        }
    };
    return verb.add_option_function<std::string>(name, store, help)->check(CLI::IsMember(words));
}

CLI::Option* add_key_id(CLI::App& verb, std::optional<std::uint8_t>& target) {
    const auto store = [&target](std::size_t id) { target = static_cast<std::uint8_t>(id); };
    return add_number_function(verb, "--hn-id", store, 0, 255, "A home-network key's id");
}

CLI::Option* add_hex(CLI::App& verb, const std::string& name, std::optional<Bytes>& target, const std::string& help) {
    const auto store = [name, &target](const std::string& text) {
        target = parse_hex(text);
        if (!target || target->empty()) throw CLI::ValidationError(name, "needs pairs of hex digits");
    };
    return verb.add_option_function<std::string>(name, store, help)->type_name("HEX");
}

} // namespace clhsm::cli
