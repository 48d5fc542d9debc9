// The verbs of `clhsm subscriber`.
#include "cli/command_line/command_line.h"
#include "cli/commands/subscriber/subscriber.h"

namespace clhsm::cli {
namespace {

CLI::Option* add_records(CLI::App& verb, RecordOptions& options, const std::string& key, const std::string& file) {
    add_token(verb, options);
    verb.add_option("--storage-key", options.storage_key, key)
        ->type_name("LABEL")
        ->required()
        ->check([](const std::string& label) { return is_printable_utf8(label) ? "" : "needs printable text"; });
    return verb.add_option("FILE", options.file, file);
}

CLI::Option* add_core(CLI::App& verb, const std::string& name, std::string& target, const std::string& help) {
    return verb.add_option(name, target, help)->transform(CLI::IsMember({"open5gs", "free5gc"}, CLI::ignore_case));
}

void add_keys(CommandLine& line, CLI::App& parent) {
    const Verb storage =
        line.add(parent, "storage-key", "Make a key to keep subscribers' keys under", subscriber_storage_key);
    add_user(storage.app, storage.options);
    storage.app.add_option("--label", storage.options.label, "Its name, which each record holds")->required();
    storage.app.add_flag("--quintets", storage.options.gives_quintets,
                         "Let CK and IK out too, as Open5GS's HSS and software for a Luna need");

    const auto [verb, options] =
        line.add(parent, "transport-key", "Enter a SIM vendor's key from its components", subscriber_transport_key);
    add_user(verb, options);
    verb.add_option("--label", options.label, "Its name")->required();
    verb.add_option("--type", options.type, "des2 and des3 are triple DES with two keys and with three")
        ->transform(CLI::IsMember({"aes-128", "aes-192", "aes-256", "des2", "des3"}, CLI::ignore_case))
        ->required();
    CLI::Option* typed = add_number(verb, "--components", options.components, 1, 16, "Ask for so many on the terminal");
    verb.add_option("--component-file", options.component_files, "Read one from this file; give it for each")
        ->type_name("FILE")
        ->excludes(typed);
    add_hex(verb, "--check-value", options.check_value, "That of the whole key")->required();
}

void add_import(CLI::App& verb, SubscriberImportOptions& options) {
    add_records(verb, options, "The key to wrap under", "CSV with a header, or a .out file; - for standard input")
        ->required();
    add_core(verb, "--format", options.core, "Print the documents of this core's database");
    verb.add_option("--algorithm", options.algorithm, "milenage, tuak or milenage-256, with settings as in tuak,res=16")
        ->type_name("NAME");
    add_file(verb, "--op-file", options.op_file, "the OP that all subscribers share");
    verb.add_option("--transport-key", options.transport_key, "The key that Ki and OPc are encrypted under, or none")
        ->type_name("LABEL");
    verb.add_option("--op-transport-key", options.op_transport_key, "Another for OP or OPc, or none")
        ->type_name("LABEL");
    verb.add_option("--transport-mode", options.transport_mode, "How they are encrypted; pysim is CBC with pySim's IV")
        ->transform(CLI::IsMember({"ecb", "cbc", "pysim", "kw", "kwp"}, CLI::ignore_case));
    add_hex(verb, "--transport-iv", options.transport_iv, "CBC's; the default is zeros");
}

CLI::Option* add_conversion(CLI::App& verb, ConversionOptions& options, const std::string& file) {
    add_records(verb, options, "The key to bring them under", file)->required();
    CLI::Option* core = add_core(verb, "--from", options.core, "The core whose database it is");
    verb.add_flag("--dry-run", options.is_dry_run, "Check everything, and write nothing")->needs(core);
    return core;
}

} // namespace

void add_subscriber_verbs(CommandLine& line) {
    CLI::App& parent = line.add_group("subscriber", "Keep SIMs' keys wrapped, and make their vectors");
    add_keys(line, parent);
    const Verb bring = line.add(parent, "import", "Turn a SIM vendor's file into wrapped records", subscriber_import);
    add_import(bring.app, bring.options);

    const std::string database = "The UDR's YAML, or a mongodb:// URI";
    const Verb protect = line.add(parent, "protect", "Wrap the plain keys in a core's database", subscriber_protect);
    add_conversion(protect.app, protect.options, database)->required();
    const Verb rotate = line.add(parent, "rotate", "Move wrapped keys to another storage key", subscriber_rotate);
    add_conversion(rotate.app, rotate.options, database + "; without --from, a file of records");

    const char* key = "The key that they are wrapped under";
    const char* records = "Records, one on each line; the default is standard input";
    const auto [vector, options] =
        line.add(parent, "vector", "Print each record's authentication vector", subscriber_vector);
    add_records(vector, options, key, records);
    vector.add_option("--network", options.network, "Such as 5G:mnc001.mcc001.3gppnetwork.org, or 001-01 for EPS")
        ->type_name("NAME");
    add_hex(vector, "--sqn", options.sqn, "12 digits")->required();
    add_hex(vector, "--amf", options.amf, "4 digits, such as 8000")->required();
    add_hex(vector, "--rand", options.rand, "32 digits; the default is a fresh one for each");
    vector.add_option("--kind", options.kind, "The default is 5g-aka")
        ->transform(CLI::IsMember({"5g-aka", "eap-aka-prime", "eps", "umts"}, CLI::ignore_case));

    const Verb resync = line.add(parent, "resync", "Print the SQN that a SIM's AUTS holds", subscriber_resync);
    add_records(resync.app, resync.options, key, records);
    add_hex(resync.app, "--rand", resync.options.rand, "The one that the SIM was given")->required();
    add_hex(resync.app, "--auts", resync.options.auts, "28 digits")->required();
}

} // namespace clhsm::cli
