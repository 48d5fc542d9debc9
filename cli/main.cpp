// The command line of `clhsm`.
#include "cli/commands.h"
#include "support/command_line.h"

namespace clhsm::cli {
namespace {

using Command = ExitStatus (*)(const Options&);

class CommandLine {
public:
    CommandLine() {
        app_.set_version_flag("--version", "clhsm " CLHSM_VERSION);
        app_.footer(
            "Exit status: 0 all good, 1 some items refused, 2 could not run.\n"
            "Environment: CLHSM_HOME, CLHSM_DEVICE, CLHSM_PIN, CLHSM_SO_PIN.");
        app_.require_subcommand(1);
        add_partition(app_);

        CLI::App& create = add(app_, "init", "Create a partition", init);
        create.add_option("--label", options_.label, "The partition's name")->required();
        create.add_option("--so-pin-file", options_.so_pin_file, "Read the security officer's PIN from this file")
            ->type_name("FILE");
        add_pin_file(create);

        add_json(add(app_, "devices", "List back ends and devices, with their self-test results", devices));
        add_key_verbs(*app_.add_subcommand("key", "Manage home-network keys")->require_subcommand(1));
        add_suci_verbs(
            *app_.add_subcommand("suci", "De-conceal and conceal lists of identifiers")->require_subcommand(1));
    }

    int run(int argc, char** argv) {
        return run_program(app_, argc, argv, [&] { return command_(options_); });
    }

private:
    void add_key_verbs(CLI::App& key) {
        CLI::App& bring = add_partition(add(key, "import", "Store a private key", key_import));
        add_key_id(bring);
        add_profile(bring);
        bring.add_option("FILE", options_.file, "Hex, base64, PEM or DER; - for standard input")->required();

        CLI::App& generate = add_partition(add(key, "generate", "Make a key and print its public half", key_generate));
        add_key_id(generate);
        add_profile(generate)->required();

        CLI::App& show = add_partition(add(key, "public", "Print a public key in hex, as a SIM takes it", key_public));
        add_key_id(show);

        CLI::App& list = add_partition(add(key, "list", "List the private keys", key_list));
        add_json(list);
        for (CLI::App* verb : {&generate, &show, &list})
            verb->add_flag("--uncompressed", options_.uncompressed, "Print profile B keys in 65 bytes");
    }

    void add_suci_verbs(CLI::App& suci) {
        CLI::App& decrypt = add_partition(add(suci, "decrypt", "Turn SUCIs into SUPIs", suci_decrypt));
        CLI::App& encrypt =
            add_partition(add(suci, "encrypt", "Turn SUPIs into SUCIs; --hn-id 0 gives the null scheme", suci_encrypt));
        add_key_id(encrypt);
        add_number(encrypt, "--mnc-digits", options_.mnc_digits, 2, 3, "The length of an IMSI's MNC: 2 or 3");
        encrypt.add_option("--routing-indicator", options_.routing_indicator, "1 to 4 digits; the default is 0")
            ->check([](const std::string& text) {
                return client::is_routing_indicator(text) ? "" : "needs 1 to 4 digits";
            });
        for (CLI::App* verb : {&decrypt, &encrypt})
            verb->add_option("FILE", options_.file, "One for each line; the default is standard input");
    }

    CLI::App& add(CLI::App& parent, const std::string& name, const std::string& help, Command command) {
        return *parent.add_subcommand(name, help)->callback([this, command] { command_ = command; });
    }

    CLI::App& add_partition(CLI::App& verb) {
        verb.add_option("--partition", options_.partition, "Needed if there are several")->type_name("LABEL");
        add_pin_file(verb);
        return verb;
    }

    void add_pin_file(CLI::App& verb) {
        verb.add_option("--pin-file", options_.pin_file, "Read the PIN from this file")->type_name("FILE");
    }
    void add_json(CLI::App& verb) { verb.add_flag("--json", options_.json, "Print JSON"); }
    void add_key_id(CLI::App& verb) {
        add_number(verb, "--hn-id", options_.key_id, 0, 255, "The home-network key's id")->required();
    }

    CLI::Option* add_profile(CLI::App& verb) {
        const auto store = [this](const std::string& text) {
            if (text == "A" || text == "a") options_.profile = client::Scheme::profile_a;
            if (text == "B" || text == "b") options_.profile = client::Scheme::profile_b;
            if (!options_.profile) throw CLI::ValidationError("--profile", "needs A or B");
        };
        return verb.add_option_function<std::string>("--profile", store, "A for X25519, B for P-256")->type_name("A|B");
    }

    CLI::App app_{"Manages clhsm's partitions and keys, and de-conceals SUCIs.", "clhsm"};
    Options options_;
    Command command_ = nullptr;
};

} // namespace
} // namespace clhsm::cli

int main(int argc, char** argv) { return clhsm::cli::CommandLine().run(argc, argv); }
