// The verbs for partitions, PINs, audit logs, backups, clients and members.
#include "cli/command_line/command_line.h"
#include "cli/commands/audit.h"
#include "cli/commands/backup.h"
#include "cli/commands/client.h"
#include "cli/commands/partition.h"
#include "cli/commands/pin.h"
#include "emulator/store/records.h"

namespace clhsm::cli {
namespace {

void add_policy(CLI::App& verb, PolicyOptions& options) {
    add_so(verb, options);
    verb.add_option("--strict", options.strict, "Also refuse templates that both wrap and decrypt, and new uses")
        ->check(CLI::IsMember({"on", "off"}));
    verb.add_option("--open", options.open, "Allow the calls by which a sensitive key can come out")
        ->check(CLI::IsMember({"on", "off"}));
    verb.add_option("--pace", options.pace, "Slow SUCIs to a Luna 5G's published rates")
        ->check(CLI::IsMember({"luna-5g", "off"}));
    add_number(verb, "--attempts", options.attempts, 1, emulator::most_login_attempts,
               "Wrong PINs in a row that lock a role out");
}

void add_partition_verbs(CommandLine& line, CLI::App& group) {
    add_creation(line, group, "create");
    const Verb list = line.add(group, "list", "List the partitions, with their policies and roles", partition_list);
    add_json(list.app, list.options.json);

    const Verb show = line.add(group, "show", "Show one, with its counts of operations", partition_show);
    add_partition(show.app, show.options);
    add_json(show.app, show.options.json);

    const Verb rename = line.add(group, "rename", "Change a partition's label", partition_rename);
    add_so(rename.app, rename.options);
    rename.app.add_option("--to", rename.options.new_label, "The new label")->required();

    const Verb destroy = line.add(group, "delete", "Destroy a partition and all of its keys", partition_delete);
    add_so(destroy.app, destroy.options);
    add_yes(destroy.app, destroy.options.yes);

    const Verb clone =
        line.add(group, "clone", "Copy a partition to another member's home, or update the copy", partition_clone);
    add_partition(clone.app, clone.options);
    clone.app.add_option("--to", clone.options.home, "That home")->type_name("FOLDER")->required();

    const Verb policy = line.add(group, "policy", "Show or change a partition's policy", partition_policy);
    add_policy(policy.app, policy.options);
}

void add_any_pin(CLI::App& verb, LoginOptions& options) {
    add_so(verb, options);
    add_pin_file(verb, options);
}

void add_own_role(CLI::App& verb, PinOptions& options) {
    add_any_pin(verb, options);
    add_role(verb, "--role", options.role, {"so", "officer", "user", "auditor"}, "Whose; the default is officer");
}

void add_other_role(CLI::App& verb, PinOptions& options) {
    add_any_pin(verb, options);
    add_role(verb, "--role", options.role, {"officer", "user", "auditor"}, "Whose")->required();
    add_role(verb, "--as", options.acting_role, {"so", "officer"},
             "Who acts; the default is so, and officer may act on user");
}

void add_new_pin(CLI::App& verb, NewPinOptions& options) {
    add_file(verb, "--new-pin-file", options.new_pin_file, "the new PIN");
    verb.add_flag("--keep-old", options.keeps_old_pin,
                  "Let the old PIN work too, until `pin retire`, so that no client stops");
}

void add_pin_verbs(CommandLine& line, CLI::App& group) {
    const Verb change = line.add(group, "change", "Change a role's PIN, with the old one", pin_change);
    add_own_role(change.app, change.options);
    add_new_pin(change.app, change.options);

    const Verb retire = line.add(group, "retire", "End an old PIN that was kept", pin_retire);
    add_own_role(retire.app, retire.options);
    add_role(retire.app, "--as", retire.options.acting_role, {"so", "officer"},
             "Who acts; the default is the role itself");

    const Verb set = line.add(group, "set", "Give a role a new PIN, and unlock it", pin_set);
    add_other_role(set.app, set.options);
    add_new_pin(set.app, set.options);

    for (const auto& [verb, options] :
         {line.add(group, "unlock", "Let a role that is locked out try again", pin_unlock),
          line.add(group, "remove", "Take a role's PIN away", pin_remove)})
        add_other_role(verb, options);
}

void add_reader(CLI::App& verb, LoginOptions& options) {
    add_any_pin(verb, options);
    add_role(verb, "--role", options.role, {"auditor", "so", "officer"},
             "Who reads; the default is the first of these whose PIN is given");
}

void add_audit_verbs(CommandLine& line, CLI::App& group) {
    const Verb verify = line.add(group, "verify", "Check the log's chain of hashes and its signature", audit_verify);
    add_reader(verify.app, verify.options);
    const Verb show = line.add(group, "show", "Print the log", audit_show);
    add_json(show.app, show.options.json);
    add_reader(show.app, show.options);
}

template <class Options>
void add_backup_file(CLI::App& verb, Options& options) {
    verb.add_option("FILE", options.file, "The backup")->required();
    verb.add_option("--partition", options.partition, "Only this one")->type_name("LABEL");
    add_file(verb, "--passphrase-file", options.passphrase_file, "the passphrase");
}

void add_backup_verbs(CommandLine& line) {
    const auto [bring_back, options] =
        line.add(line.root(), "restore", "Bring back what a backup has and the store lacks", restore);
    add_pin_file(bring_back, options);
    add_picking(bring_back, options);
    bring_back.add_flag("--list", options.only_lists, "Show what it has, and change nothing");
    bring_back.add_flag("--yes", options.yes, "Also bring back what was destroyed or deleted here");
    add_backup_file(bring_back, options);

    const Verb save =
        line.add(line.root(), "backup", "Write the partitions and the server's files to an encrypted file", backup);
    add_backup_file(save.app, save.options);
}

void add_name(CLI::App& verb, ClientOptions& options) {
    verb.add_option("NAME", options.name, "The client's name")->required();
}

void add_assignment(CLI::App& verb, AssignOptions& options) {
    add_name(verb, options);
    verb.add_option("--partition", options.assigned, "Once for each; needed if there are several")
        ->type_name("LABEL")
        ->allow_extra_args(false);
}

void add_client_verbs(CommandLine& line, CLI::App& group) {
    const Verb issue = line.add(group, "issue", "Write a new key and certificate to a file", client_issue);
    add_assignment(issue.app, issue.options);
    issue.app.add_option("--out", issue.options.file, "The default is NAME.pem")->type_name("FILE");
    issue.app.add_flag("--member", issue.options.is_member, "For another clhsmd, as its member.pem")
        ->excludes("--partition");
    add_number(issue.app, "--days", issue.options.days, 1, 3650, "The default is 730, or 3650 for a member");

    const Verb assign = line.add(group, "assign", "Change the partitions that a client may use", client_assign);
    add_assignment(assign.app, assign.options);

    for (const auto& [verb, options] :
         {line.add(group, "revoke", "Refuse a certificate from now on", client_revoke),
          line.add(group, "unlock", "Let a client that is locked out try again", client_unlock)})
        add_name(verb, options);

    const Verb list = line.add(group, "list", "List the certificates", client_list);
    add_json(list.app, list.options.json);
}

} // namespace

void add_creation(CommandLine& line, CLI::App& parent, const std::string& name) {
    const auto [verb, options] = line.add(parent, name, "Create a partition", init);
    add_so_pin_file(verb, options);
    add_pin_file(verb, options);
    verb.add_option("--label", options.label, "The partition's name")->required();
}

void add_administration_verbs(CommandLine& line) {
    add_partition_verbs(line, line.add_group("partition", "Manage partitions and their policies"));
    add_pin_verbs(line, line.add_group("pin", "Manage the roles' PINs"));
    add_audit_verbs(line, line.add_group("audit", "Read and check a partition's audit log"));
    add_backup_verbs(line);
    add_client_verbs(line,
                     line.add_group("client", "Issue and revoke the certificates of clhsmd's clients and members"));
    line.add(line.add_group("member", "Direct the clhsmd that runs on this home"), "promote",
             "Make it the primary of its group", member_promote);
}

} // namespace clhsm::cli
