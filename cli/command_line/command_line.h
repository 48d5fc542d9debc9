// The command line of `clhsm`: its verbs, and the options that several of them take.
#pragma once

#include "cli/access/options.h"
#include "support/command_line.h"

namespace clhsm::cli {

template <class Options>
struct Verb {
    CLI::App& app;
    Options& options;
};

class CommandLine {
public:
    CommandLine();

    CLI::App& root() { return app_; }
    CLI::App& add_group(const std::string& name, const std::string& help) {
        return *app_.add_subcommand(name, help)->require_subcommand(1);
    }

    // The verb gets options of its own, which the caller then declares.
    template <class Options>
    Verb<Options> add(CLI::App& parent, const std::string& name, const std::string& help,
                      ExitStatus (*verb)(const Options&)) {
        const auto options = std::make_shared<Options>();
        const auto run_verb = [&, options, verb] {
            if constexpr (std::is_base_of_v<LoginOptions, Options>) fill_in(*options);
            return verb(*options);
        };
        return {*parent.add_subcommand(name, help)->callback([this, run_verb] { chosen_ = run_verb; }), *options};
    }

    int run(int argc, char** argv);

private:
    // With what was given before the verb.
    void fill_in(LoginOptions& options) const;

    CLI::App app_;
    LoginOptions before_verb_;
    std::function<ExitStatus()> chosen_;
};

// Each is in the file of its name.
void add_key_verbs(CommandLine& line);
void add_subscriber_verbs(CommandLine& line);
void add_creation(CommandLine& line, CLI::App& parent, const std::string& name); // administration_verbs.cpp
void add_administration_verbs(CommandLine& line);
void add_device_verbs(CommandLine& line); // work_verbs.cpp
void add_work_verbs(CommandLine& line);

void add_partition(CLI::App& verb, LoginOptions& options);
void add_pin_file(CLI::App& verb, LoginOptions& options);
void add_so_pin_file(CLI::App& verb, LoginOptions& options);
// The options of a verb that the security officer runs, or of one that uses keys.
void add_so(CLI::App& verb, LoginOptions& options);
void add_user(CLI::App& verb, LoginOptions& options);
void add_token(CLI::App& verb, TokenOptions& options);
// It adds --hn-id too, unless the verb has its own.
void add_picking(CLI::App& verb, PickOptions& options, CLI::Option* key_id = nullptr);
void add_recovery_key(CLI::App& verb, LoginOptions& options);

void add_file(CLI::App& verb, const std::string& name, std::string& target, const std::string& what);
CLI::Option* add_json(CLI::App& verb, bool& target);
void add_yes(CLI::App& verb, bool& target);
CLI::Option* add_role(CLI::App& verb, const std::string& name, emulator::Role& target,
                      const std::vector<std::string>& words, const std::string& help);
CLI::Option* add_key_id(CLI::App& verb, std::optional<std::uint8_t>& target);
CLI::Option* add_hex(CLI::App& verb, const std::string& name, std::optional<Bytes>& target, const std::string& help);

} // namespace clhsm::cli
