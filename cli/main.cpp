// The command line of `clhsm`.
#include "cli/access/object_session.h"
#include "cli/commands/commands.h"
#include "cli/input/encodings.h"
#include "cli/input/iso_time.h"
#include "clients/suci/home_network_keys.h"
#include "emulator/store/records.h"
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
            "Environment: CLHSM_HOME, CLHSM_SERVER, CLHSM_DEVICE, CLHSM_PIN, CLHSM_SO_PIN, CLHSM_AUDITOR_PIN, "
            "CLHSM_NEW_PIN, "
            "CLHSM_BACKUP_PASSPHRASE, CLHSM_KEY_PASSPHRASE.");
        app_.require_subcommand(1);
        add_pin_file(add_partition(app_));

        add_creation(app_, "init");
        add_device_verbs();
        add_key_verbs(group("key", "Manage keys and certificates"));
        add_suci_verbs(group("suci", "De-conceal and conceal lists of identifiers"));
        add_v2x_verbs(group("v2x", "Verify and sign vehicles' messages (IEEE 1609.2)"));
        CLI::App& cipher = add(app_, "pdcp", "Cipher packets, or take their MACs, a line of hex for each", pdcp);
        options_.packets.add_to(cipher);
        cipher.add_option("FILE", options_.file, "The default is standard input");
        add_partition_verbs(group("partition", "Manage partitions and their policies"));
        add_pin_verbs(group("pin", "Manage the roles' PINs"));
        add_audit_verbs(group("audit", "Read and check a partition's audit log"));
        add_backup_verbs();
        add_client_verbs(group("client", "Issue and revoke the certificates of clhsmd's clients and members"));
        add(group("member", "Direct the clhsmd that runs on this home"), "promote", "Make it the primary of its group",
            member_promote);
    }

    int run(int argc, char** argv) {
        return run_program(app_, argc, argv, [&] { return command_(options_); });
    }

private:
    void add_creation(CLI::App& parent, const std::string& name) {
        CLI::App& create = add_pin_file(add_so_pin_file(add(parent, name, "Create a partition", init)));
        create.add_option("--label", options_.label, "The partition's name")->required();
    }

    void add_device_verbs() {
        add_json(add(app_, "devices", "List back ends and devices, with their self-test results", devices));
        for (CLI::App* verb : {&add(app_, "tune", "Find and remember each device's fastest settings", tune),
                               &add(app_, "selftest", "Check every device in full, and print a report", selftest)}) {
            add_json(*verb).add_option("--device", options_.device, "Only this kind or index from `clhsm devices`");
            verb->add_option("--operation", options_.operation,
                             "Only those whose names start so, such as suci or mldsa87");
        }
    }

    void add_key_verbs(CLI::App& key) {
        CLI::App& bring = add_user(add(key, "import", "Store a key or a certificate", key_import));
        CLI::App& generate = add_user(add(key, "generate", "Make a key", key_generate));
        for (CLI::App* verb : {&bring, &generate}) {
            CLI::Option* home_network = add_key_id(*verb);
            add_profile(*verb)->needs(home_network);
            for (CLI::Option* other : add_new_object(*verb)) other->excludes(home_network);
        }
        CLI::Option* core = bring.add_option("--from", options_.core, "Bring in all keys of this core's UDM, or none")
                                ->transform(CLI::IsMember({"open5gs", "free5gc"}, CLI::ignore_case));
        for (const char* other :
             {"--hn-id", "--label", "--type", "--id", "--use", "--extractable", "--wrap-with-trusted"})
            core->excludes(other);
        add_file(bring, "--passphrase-file,--password-file", options_.passphrase_file, "the key file's passphrase");
        add_json(bring).get_option("--json")->needs(core);
        bring
            .add_option("FILE", options_.file,
                        "Hex, base64, PEM, DER, PKCS#12, or the UDM's YAML; - for standard input")
            ->required();

        CLI::App& show = add_picking(add_user(
            add(key, "public", "Print a public key: in hex with --hn-id, as a SIM takes it, else in PEM", key_public)));
        CLI::App& list = add_json(add_user(add(key, "list", "List the home-network keys", key_list)));
        list.add_flag("--all", options_.all, "List every object");
        for (CLI::App* verb : {&bring, &generate, &show, &list})
            verb->add_flag("--uncompressed", options_.uncompressed, "Print profile B keys in 65 bytes");
        for (CLI::App* verb : {&generate, &show}) {
            verb->add_option("--format", options_.format, "Print it for UERANSIM, for pySim, or as EF SUCI_Calc_Info")
                ->check(CLI::IsMember({"hex", "ueransim", "pysim", "calc-info"}))
                ->needs("--hn-id");
        }

        CLI::App& set =
            add_picking(add_user(add(key, "set", "Change a key's label, uses, dates or protection", object_set)));
        add_date(set, "--start-date", options_.start_date, "Its first day of use");
        add_date(set, "--end-date", options_.end_date, "Its last day of use");
        set.add_option("--new-label", options_.new_label, "Rename it");
        add_uses(set);
        add_trusted_wrap(set);
        set.add_flag("--unextractable", options_.unextractable, "Forbid wrapping it, for good");
        add_yes(add_picking(add_user(add(key, "delete", "Destroy every object that matches", object_delete))));
        add_picking(add_so(add(key, "trust", "Mark a wrapping key or a certificate as trusted", object_trust)));
        add_picking(add_so(add(key, "distrust", "Take that mark away", object_distrust)));

        CLI::App& wrap =
            add_picking(add_user(add(key, "wrap", "Print an extractable key, wrapped, in hex", object_wrap)));
        CLI::App& unwrap = add_user(add(key, "unwrap", "Store a wrapped key", object_unwrap));
        const std::vector<CLI::Option*> described = add_new_object(unwrap);
        described.at(0)->required();
        described.at(1)->required();
        unwrap.add_option("FILE", options_.file, "Hex; the default is standard input");
        for (CLI::App* verb : {&wrap, &unwrap})
            verb->add_option("--with", options_.wrapping_label, "The AES or RSA key that wraps")
                ->type_name("LABEL")
                ->required();
    }

    void add_suci_verbs(CLI::App& suci) {
        CLI::App& decrypt = add_user(add(suci, "decrypt", "Turn SUCIs into SUPIs", suci_decrypt));
        CLI::App& encrypt =
            add_user(add(suci, "encrypt", "Turn SUPIs into SUCIs; --hn-id 0 gives the null scheme", suci_encrypt));
        add_uri(decrypt);
        add_number(decrypt, "--mnc-digits", options_.mnc_digits, 2, 3, "For IMSIs in NAI form, which pads the MNC");
        add_key_id(encrypt)->required();
        add_number(encrypt, "--mnc-digits", options_.mnc_digits, 2, 3, "The length of an IMSI's MNC: 2 or 3");
        encrypt.add_option("--routing-indicator", options_.routing_indicator, "1 to 4 digits; the default is 0")
            ->check([](const std::string& text) {
                return client::is_routing_indicator(text) ? "" : "needs 1 to 4 digits";
            });
        for (CLI::App* verb : {&decrypt, &encrypt})
            verb->add_option("FILE", options_.file,
                             "A list, a log, or CSV with a header; the default is standard input");
    }

    void add_v2x_verbs(CLI::App& v2x) {
        CLI::App& verify =
            add_user(add(v2x, "verify", "Print valid, or invalid and a reason, for each message", v2x_verify));
        options_.road.add_to_verify(add_json(verify));
        verify.add_option("FILE", options_.file, "Lines of hex, pcap or pcapng; the default is standard input");

        CLI::App& sign = add_user(add(v2x, "sign", "Sign payloads with a key in the module", v2x_sign));
        sign.add_option("--label", options_.label, "The private key")->required();
        options_.road.add_to_sign(sign);
        sign.add_option("FILE", options_.file, "A payload in hex on each line; the default is standard input");
        for (CLI::App* verb : {&verify, &sign}) add_uri(*verb);

        CLI::App& generate =
            add_user(add(v2x, "generate", "Make a test PKI, and print its vehicles' traffic", v2x_generate));
        options_.road.add_to_generate(generate);
        generate.add_option(
            "--label", options_.label,
            "Also write unit.cert, for this key in the module; with --implicit, store a new key for it");
    }

    void add_partition_verbs(CLI::App& partition) {
        add_creation(partition, "create");
        add_json(add(partition, "list", "List the partitions, with their policies and roles", partition_list));
        add_json(add_partition(add(partition, "show", "Show one, with its counts of operations", partition_show)));
        add_so(add(partition, "rename", "Change a partition's label", partition_rename))
            .add_option("--to", options_.new_label, "The new label")
            ->required();
        add_yes(add_so(add(partition, "delete", "Destroy a partition and all of its keys", partition_delete)));
        add_partition(
            add(partition, "clone", "Copy a partition to another member's home, or update the copy", partition_clone))
            .add_option("--to", options_.file, "That home")
            ->type_name("FOLDER")
            ->required();

        CLI::App& policy = add_so(add(partition, "policy", "Show or change a partition's policy", partition_policy));
        policy
            .add_option("--strict", options_.strict, "Also refuse templates that both wrap and decrypt, and new uses")
            ->check(CLI::IsMember({"on", "off"}));
        policy.add_option("--open", options_.open, "Allow the calls by which a sensitive key can come out")
            ->check(CLI::IsMember({"on", "off"}));
        policy.add_option("--pace", options_.pace, "Slow SUCIs to a Luna 5G's published rates")
            ->check(CLI::IsMember({"luna-5g", "off"}));
        add_number(policy, "--attempts", options_.attempts, 1, emulator::most_login_attempts,
                   "Wrong PINs in a row that lock a role out");
    }

    void add_pin_verbs(CLI::App& pin) {
        CLI::App& change =
            add_pin_file(add_so(add(pin, "change", "Change a role's PIN, with the old one", pin_change)));
        CLI::App& retire = add_pin_file(add_so(add(pin, "retire", "End an old PIN that was kept", pin_retire)));
        for (CLI::App* verb : {&change, &retire})
            add_role(*verb, "--role", options_.role, {"so", "officer", "user", "auditor"},
                     "Whose; the default is officer");
        add_role(retire, "--as", options_.acting_role, {"so", "officer"}, "Who acts; the default is the role itself");
        CLI::App& set = add(pin, "set", "Give a role a new PIN, and unlock it", pin_set);
        for (CLI::App* verb : {&set, &add(pin, "unlock", "Let a role that is locked out try again", pin_unlock),
                               &add(pin, "remove", "Take a role's PIN away", pin_remove)}) {
            add_role(add_pin_file(add_so(*verb)), "--role", options_.role, {"officer", "user", "auditor"}, "Whose")
                ->required();
            add_role(*verb, "--as", options_.acting_role, {"so", "officer"},
                     "Who acts; the default is so, and officer may act on user");
        }
        for (CLI::App* verb : {&change, &set}) {
            add_file(*verb, "--new-pin-file", options_.new_pin_file, "the new PIN")
                .add_flag("--keep-old", options_.keeps_old_pin,
                          "Let the old PIN work too, until `pin retire`, so that no client stops");
        }
    }

    void add_audit_verbs(CLI::App& audit) {
        for (CLI::App* verb : {&add(audit, "verify", "Check the log's chain of hashes and its signature", audit_verify),
                               &add_json(add(audit, "show", "Print the log", audit_show))}) {
            add_role(add_pin_file(add_so(*verb)), "--role", options_.role, {"auditor", "so", "officer"},
                     "Who reads; the default is the first of these whose PIN is given");
        }
    }

    void add_backup_verbs() {
        CLI::App& bring_back =
            add_pin_file(add(app_, "restore", "Bring back what a backup has and the store lacks", restore));
        add_picking(bring_back).add_flag("--list", options_.only_lists, "Show what it has, and change nothing");
        bring_back.add_flag("--yes", options_.yes, "Also bring back what was destroyed or deleted here");
        for (CLI::App* verb :
             {&add(app_, "backup", "Write the partitions and the server's files to an encrypted file", backup),
              &bring_back}) {
            verb->add_option("FILE", options_.file, "The backup")->required();
            verb->add_option("--partition", options_.partition, "Only this one")->type_name("LABEL");
            add_file(*verb, "--passphrase-file", options_.passphrase_file, "the passphrase");
        }
    }

    void add_client_verbs(CLI::App& client) {
        CLI::App& issue = add(client, "issue", "Write a new key and certificate to a file", client_issue);
        CLI::App& assign = add(client, "assign", "Change the partitions that a client may use", client_assign);
        for (CLI::App* verb :
             {&issue, &assign, &add(client, "revoke", "Refuse a certificate from now on", client_revoke),
              &add(client, "unlock", "Let a client that is locked out try again", client_unlock)})
            verb->add_option("NAME", options_.label, "The client's name")->required();
        for (CLI::App* verb : {&issue, &assign}) {
            verb->add_option("--partition", options_.assigned, "Once for each; needed if there are several")
                ->type_name("LABEL")
                ->allow_extra_args(false);
        }
        issue.add_option("--out", options_.file, "The default is NAME.pem")->type_name("FILE");
        issue.add_flag("--member", options_.is_member, "For another clhsmd, as its member.pem")
            ->excludes("--partition");
        add_number(issue, "--days", options_.days, 1, 3650, "The default is 730, or 3650 for a member");
        add_json(add(client, "list", "List the certificates", client_list));
    }

    CLI::App& group(const std::string& name, const std::string& help) {
        return *app_.add_subcommand(name, help)->require_subcommand(1);
    }

    CLI::App& add(CLI::App& parent, const std::string& name, const std::string& help, Command command) {
        return *parent.add_subcommand(name, help)->callback([this, command] { command_ = command; });
    }

    CLI::App& add_partition(CLI::App& verb) {
        verb.add_option("--partition", options_.partition, "Needed if there are several")->type_name("LABEL");
        return verb;
    }

    void add_uri(CLI::App& verb) {
        verb.add_option("--uri", options_.uri, "Use the token that this PKCS#11 URI names, in any module")
            ->excludes("--partition");
    }

    // The options of a verb that the security officer runs, or one that uses keys.
    CLI::App& add_so(CLI::App& verb) { return add_so_pin_file(add_partition(verb)); }
    CLI::App& add_user(CLI::App& verb) {
        add_role(add_pin_file(add_partition(verb)), "--role", options_.role, {"officer", "user"},
                 "Whose PIN it is; the default is officer");
        return verb;
    }

    static CLI::App& add_file(CLI::App& verb, const std::string& name, std::string& target, const std::string& what) {
        verb.add_option(name, target, "Read " + what + " from this file")->type_name("FILE");
        return verb;
    }
    CLI::App& add_pin_file(CLI::App& verb) { return add_file(verb, "--pin-file", options_.pin_file, "the PIN"); }
    CLI::App& add_so_pin_file(CLI::App& verb) {
        return add_file(verb, "--so-pin-file", options_.so_pin_file, "the security officer's PIN");
    }

    CLI::App& add_json(CLI::App& verb) {
        verb.add_flag("--json", options_.json, "Print JSON");
        return verb;
    }
    void add_yes(CLI::App& verb) { verb.add_flag("--yes", options_.yes, "Do it; it cannot be undone"); }

    static CLI::Option* add_role(CLI::App& verb, const std::string& name, emulator::Role& target,
                                 const std::vector<std::string>& words, const std::string& help) {
        const auto store = [&target](const std::string& word) {
            for (const emulator::RoleName& role : emulator::all_roles) {
                if (role.word == word) target = role.type;
            }
        };
        return verb.add_option_function<std::string>(name, store, help)->check(CLI::IsMember(words));
    }

    CLI::Option* add_key_id(CLI::App& verb) {
        const auto store = [this](std::size_t id) { options_.key_id = static_cast<std::uint8_t>(id); };
        return add_number_function(verb, "--hn-id", store, 0, 255, "A home-network key's id");
    }

    static CLI::Option* add_hex(CLI::App& verb, const std::string& name, std::optional<Bytes>& target,
                                const std::string& help) {
        const auto store = [name, &target](const std::string& text) {
            target = parse_hex(text);
            if (!target || target->empty()) throw CLI::ValidationError(name, "needs pairs of hex digits");
        };
        return verb.add_option_function<std::string>(name, store, help)->type_name("HEX");
    }

    static void add_date(CLI::App& verb, const std::string& name, std::optional<Bytes>& target,
                         const std::string& help) {
        const auto store = [name, &target](const std::string& text) {
            const bool is_date = text.size() == sizeof "2030-12-31" - 1 && text[4] == '-' && parse_iso_time(text);
            if (!is_date && text != "none")
                throw CLI::ValidationError(name, "needs a date, such as 2030-12-31, or none");
            target = is_date ? to_bytes(without(text, "-")) : Bytes();
        };
        verb.add_option_function<std::string>(name, store, help + ", in UTC, or none")->type_name("DATE");
    }

    CLI::Option* add_profile(CLI::App& verb) {
        const auto store = [this](const std::string& text) {
            using client::Scheme;
            std::string name = text;
            std::erase(name, '-');
            for (const Scheme profile : {Scheme::profile_a, Scheme::profile_b, Scheme::mlkem1024, Scheme::xwing}) {
                if (strcasecmp(name.c_str(), client::letter_of(profile)) == 0) options_.profile = profile;
            }
            if (!options_.profile) throw CLI::ValidationError("--profile", "needs A or B, or mlkem1024 or xwing");
        };
        return verb
            .add_option_function<std::string>("--profile", store,
                                              "A for X25519, B for P-256, or the quantum-safe mlkem1024 or xwing")
            ->type_name("NAME");
    }

    CLI::Option* add_uses(CLI::App& verb) {
        std::vector<std::string> words(use_names.size());
        std::transform(use_names.begin(), use_names.end(), words.begin(), [](const UseName& use) { return use.word; });
        return verb.add_option("--use", options_.uses, "All that it may do, with commas between")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->check(CLI::IsMember(words));
    }

    CLI::Option* add_trusted_wrap(CLI::App& verb) {
        return verb.add_flag("--wrap-with-trusted", options_.only_trusted_wrap, "Let only a trusted key wrap it");
    }

    // The label's option comes first, and the type's second.
    std::vector<CLI::Option*> add_new_object(CLI::App& verb) {
        return {
            verb.add_option("--label", options_.label, "The name of any other key"),
            verb.add_option("--type", options_.type, "Such as aes-256, generic-256, rsa-3072, P-384 or ed25519"),
            add_hex(verb, "--id", options_.id, "Its CKA_ID; the default is that of its other half, or a random one"),
            add_uses(verb),
            verb.add_flag("--extractable", options_.extractable, "Let it be wrapped"),
            add_trusted_wrap(verb)};
    }

    CLI::App& add_picking(CLI::App& verb) {
        add_hex(verb, "--id", options_.id, "Pick by CKA_ID")->excludes(add_key_id(verb));
        verb.add_option("--label", options_.label, "Pick by label");
        add_hex(verb, "--ouid", options_.ouid, "Pick the one object that has this");
        verb.add_option("--class", options_.object_class, "Pick only these")
            ->check(CLI::IsMember({"private-key", "public-key", "secret-key", "certificate", "data", "parameters"}));
        return verb;
    }

    CLI::App app_{
        "Manages clhsm's partitions and keys, de-conceals SUCIs, verifies vehicles' messages, and ciphers packets.",
        "clhsm"};
    Options options_;
    Command command_ = nullptr;
};

} // namespace
} // namespace clhsm::cli

int main(int argc, char** argv) { return clhsm::cli::CommandLine().run(argc, argv); }
