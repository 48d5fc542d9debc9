// The verbs of `clhsm key`.
#include "cli/access/objects.h"
#include "cli/command_line/command_line.h"
#include "cli/commands/key/key.h"
#include "cli/input/encodings.h"
#include "cli/input/iso_time.h"
#include "clients/suci/home_network_keys.h"

namespace clhsm::cli {
namespace {

void add_date(CLI::App& verb, const std::string& name, std::optional<Bytes>& target, const std::string& help) {
    const auto store = [name, &target](const std::string& text) {
        const bool is_date = text.size() == sizeof "2030-12-31" - 1 && text[4] == '-' &&
                             without(text, "-").size() == 8 && parse_iso_time(text) &&
                             text.find_first_not_of("0123456789-") == std::string::npos;
        if (!is_date && text != "none") throw CLI::ValidationError(name, "needs a date, such as 2030-12-31, or none");
        target = is_date ? to_bytes(without(text, "-")) : Bytes();
    };
    verb.add_option_function<std::string>(name, store, help + ", in UTC, or none")->type_name("DATE");
}

CLI::Option* add_profile(CLI::App& verb, std::optional<client::Scheme>& target) {
    const auto store = [&target](const std::string& text) {
        using client::Scheme;
        std::string name = text;
        std::erase(name, '-');
        for (const Scheme profile : {Scheme::profile_a, Scheme::profile_b, Scheme::mlkem1024, Scheme::xwing}) {
            if (strcasecmp(name.c_str(), client::letter_of(profile)) == 0) target = profile;
        }
        if (!target) throw CLI::ValidationError("--profile", "needs A or B, or mlkem1024 or xwing");
    };
    return verb
        .add_option_function<std::string>("--profile", store,
                                          "A for X25519, B for P-256, or the quantum-safe mlkem1024 or xwing")
        ->type_name("NAME");
}

CLI::Option* add_uses(CLI::App& verb, std::vector<std::string>& target) {
    std::vector<std::string> words(use_names.size());
    std::transform(use_names.begin(), use_names.end(), words.begin(), [](const UseName& use) { return use.word; });
    return verb.add_option("--use", target, "All that it may do, with commas between")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(words));
}

CLI::Option* add_trusted_wrap(CLI::App& verb, bool& target) {
    return verb.add_flag("--wrap-with-trusted", target, "Let only a trusted key wrap it");
}

void add_new_key(CLI::App& verb, NewKeyOptions& options) {
    add_user(verb, options);
    CLI::Option* home_network = add_key_id(verb, options.key_id);
    add_profile(verb, options.profile)->needs(home_network);
    verb.add_flag("--share-id", options.shares_id, "Put it beside the key that has that id; both are then tried")
        ->needs(home_network);
    verb.add_option("--label", options.label, "Its name, which any other key needs");
    verb.add_option("--type", options.type, "Such as aes-256, generic-256, rsa-3072, P-384 or ed25519")
        ->excludes(home_network);
    add_hex(verb, "--id", options.id, "Its CKA_ID; the default is that of its other half, or a random one")
        ->excludes(home_network);
    add_uses(verb, options.uses)->excludes(home_network);
    verb.add_flag("--extractable", options.extractable,
                  "Let it be wrapped; a home-network key only under a trusted key");
    add_trusted_wrap(verb, options.only_trusted_wrap);
}

void add_uncompressed(CLI::App& verb, bool& target) {
    verb.add_flag("--uncompressed", target, "Print profile B keys in 65 bytes");
}

void add_form(CLI::App& verb, PublicKeyForm& form) {
    add_uncompressed(verb, form.uncompressed);
    verb.add_option("--format", form.format, "Print it for UERANSIM, for pySim, or as EF SUCI_Calc_Info")
        ->check(CLI::IsMember({"hex", "ueransim", "pysim", "calc-info"}))
        ->needs("--hn-id");
}

CLI::Option* add_key_ids(CLI::App& verb, std::vector<std::uint8_t>& target) {
    constexpr std::size_t most = 16;
    const auto store = [&target](const std::vector<std::string>& texts) {
        if (texts.size() > most) throw CLI::ValidationError("--hn-id", "takes at most 16 ids");
        for (const std::string& text : texts) {
            const std::size_t id = parse_number(trim(text)).value_or(SIZE_MAX);
            if (id > UINT8_MAX) throw CLI::ValidationError("--hn-id", "needs a whole number from 0 to 255");
            target.push_back(static_cast<std::uint8_t>(id));
        }
    };
    return verb
        .add_option_function<std::vector<std::string>>(
            "--hn-id", store, "Home-network keys' ids, with the one that a SIM is to prefer first")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("N");
}

void add_wrapping_key(CLI::App& verb, std::string& target) {
    verb.add_option("--with", target, "The AES or RSA key that wraps")->type_name("LABEL")->required();
}

void add_user_picking(CLI::App& verb, PickOptions& options) {
    add_user(verb, options);
    add_picking(verb, options);
}

void add_import(CLI::App& verb, KeyImportOptions& options) {
    add_new_key(verb, options);
    CLI::Option* core = verb.add_option("--from", options.core, "Bring in all keys of this core's UDM, or none")
                            ->transform(CLI::IsMember({"open5gs", "free5gc"}, CLI::ignore_case));
    for (const char* other : {"--hn-id", "--label", "--type", "--id", "--use"}) core->excludes(other);
    add_file(verb, "--passphrase-file,--password-file", options.passphrase_file, "the key file's passphrase");
    add_json(verb, options.json)->needs(core);
    verb.add_option("FILE", options.file, "Hex, base64, PEM, DER, PKCS#12, or the UDM's YAML; - for standard input")
        ->required();
    add_uncompressed(verb, options.uncompressed);
}

void add_changes(CLI::App& verb, KeySetOptions& options) {
    add_user_picking(verb, options);
    add_date(verb, "--start-date", options.start_date, "Its first day of use");
    add_date(verb, "--end-date", options.end_date, "Its last day of use");
    for (const auto& [name, target, help] :
         {std::tuple("--usage-limit", &options.usage_limit, "How often a private or secret key may be used in all"),
          {"--usage-count", &options.usage_count, "How often it has been used so far"}})
        add_number_function(
            verb, name, [number = target](std::size_t given) { *number = given; }, 0, std::size_t{1} << 62, help);
    verb.add_option("--new-label", options.new_label, "Rename it");
    add_uses(verb, options.uses);
    add_trusted_wrap(verb, options.only_trusted_wrap);
    verb.add_flag("--unextractable", options.unextractable, "Forbid wrapping it, for good");
}

void add_request(CLI::App& verb, KeyRequestOptions& options) {
    add_user_picking(verb, options);
    verb.add_option("--subject", options.subject, "Such as /O=Example/CN=udm.example; the default is the first --dns");
    for (const auto& [name, target, help] :
         {std::tuple("--dns", &options.names.hosts, "A host's name"),
          {"--ip", &options.names.addresses, "An IP address"},
          {"--uri", &options.names.uris, "A URI, such as a network function's urn:uuid:"}})
        verb.add_option(name, *target, std::string(help) + "; once for each")->allow_extra_args(false);
}

} // namespace

void add_key_verbs(CommandLine& line) {
    CLI::App& key = line.add_group("key", "Manage keys and certificates");
    const Verb bring = line.add(key, "import", "Store a key or a certificate", key_import);
    add_import(bring.app, bring.options);

    const Verb generate = line.add(key, "generate", "Make a key", key_generate);
    add_new_key(generate.app, generate.options);
    add_form(generate.app, generate.options.form);

    const Verb show =
        line.add(key, "public", "Print a public key: in hex with --hn-id, as a SIM takes it, else in PEM", key_public);
    add_user(show.app, show.options);
    add_picking(show.app, show.options, add_key_ids(show.app, show.options.key_ids));
    add_form(show.app, show.options.form);

    const Verb list = line.add(key, "list", "List the home-network keys, and how they have been used", key_list);
    add_user(list.app, list.options);
    add_json(list.app, list.options.json);
    list.app.add_flag("--all", list.options.all, "List every object");
    list.app.add_flag("--unknown", list.options.only_unknown, "List the ids that SUCIs have named and no key had")
        ->excludes("--all");
    add_uncompressed(list.app, list.options.uncompressed);

    const Verb set = line.add(key, "set", "Change a key's label, uses, dates, limit or protection", object_set);
    add_changes(set.app, set.options);

    for (const auto& [verb, options] : {line.add(key, "suspend", "Have a key refuse every use for now", object_suspend),
                                        line.add(key, "resume", "Let a suspended key work again", object_resume)})
        add_user_picking(verb, options);

    const Verb request = line.add(key, "csr", "Print a certificate request for a key", key_csr);
    add_request(request.app, request.options);

    const Verb destroy = line.add(key, "delete", "Destroy every object that matches", object_delete);
    add_user_picking(destroy.app, destroy.options);
    add_yes(destroy.app, destroy.options.yes);

    for (const auto& [verb, options] :
         {line.add(key, "trust", "Mark a wrapping key or a certificate as trusted", object_trust),
          line.add(key, "distrust", "Take that mark away", object_distrust)}) {
        add_so(verb, options);
        add_picking(verb, options);
        if (verb.get_name() == "trust") add_recovery_key(verb, options);
    }

    const Verb wrap = line.add(key, "wrap", "Print an extractable key, wrapped, in hex", object_wrap);
    add_user_picking(wrap.app, wrap.options);
    add_wrapping_key(wrap.app, wrap.options.wrapping_label);

    const Verb unwrap = line.add(key, "unwrap", "Store a wrapped key", object_unwrap);
    add_new_key(unwrap.app, unwrap.options);
    unwrap.app.add_option("FILE", unwrap.options.file, "Hex; the default is standard input");
    add_wrapping_key(unwrap.app, unwrap.options.wrapping_label);
}

} // namespace clhsm::cli
