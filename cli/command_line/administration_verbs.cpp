// The verbs for partitions, PINs, audit logs, backups, clients and members.
#include "administration/types.h"
#include "cli/command_line/command_line.h"
#include "cli/commands/audit.h"
#include "cli/commands/backup.h"
#include "cli/commands/client.h"
#include "cli/commands/partition.h"
#include "cli/commands/pin.h"
#include "cli/commands/status.h"
#include "cli/input/iso_time.h"
#include "emulator/store/records.h"

namespace clhsm::cli {
namespace {

void add_policy(CLI::App& verb, PolicyOptions& options) {
    add_so(verb, options);
    add_recovery_key(verb, options);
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
    add_so(clone.app, clone.options);
    add_recovery_key(clone.app, clone.options);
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
    add_role(verb, "--role", options.role, {"so", "officer", "limited", "user", "auditor"},
             "Whose; the default is officer");
}

void add_other_role(CLI::App& verb, PinOptions& options) {
    add_any_pin(verb, options);
    add_role(verb, "--role", options.role, {"officer", "limited", "user", "auditor"}, "Whose")->required();
    add_role(verb, "--as", options.acting_role, {"so", "officer"},
             "Who acts; the default is so, and officer may act on limited and user");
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

void add_time(CLI::App& verb, const std::string& name, std::optional<std::uint64_t>& target, const std::string& help) {
    const auto store = [name, &target](const std::string& text) {
        const std::int64_t time = parse_iso_time(text).value_or(-1);
        if (time < 0)
            throw CLI::ValidationError(name, "needs a date or a time, such as 2030-12-31 or 2030-12-31T18:00:00Z");
        target = static_cast<std::uint64_t>(time) / 1000000;
    };
    verb.add_option_function<std::string>(name, store, help)->type_name("TIME");
}

void add_archives(CLI::App& verb, AuditOptions& options) {
    add_reader(verb, options);
    verb.add_option("--archive", options.archives, "Files from `audit archive`, to be read with it")->type_name("FILE");
}

void add_audit_verbs(CommandLine& line, CLI::App& group) {
    const Verb verify =
        line.add(group, "verify", "Check the log's chains of hashes and their signatures", audit_verify);
    add_archives(verify.app, verify.options);

    const Verb show = line.add(group, "show", "Print the log, with every member's entries", audit_show);
    add_json(show.app, show.options.json);
    add_archives(show.app, show.options);
    add_time(show.app, "--since", show.options.since, "Leave out earlier entries");

    const Verb archive = line.add(group, "archive", "Write the log's entries to a file", audit_archive);
    add_reader(archive.app, archive.options);
    archive.app.add_option("FILE", archive.options.file, "The archive")->required();
    add_time(archive.app, "--before", archive.options.before, "Take only earlier entries");
    archive.app.add_flag("--prune", archive.options.prunes, "Then remove them from the log, on every member");
}

template <class Options>
void add_backup_file(CLI::App& verb, Options& options) {
    verb.add_option("FILE", options.file, "The backup")->required();
    verb.add_option("--partition", options.partition, "Only this one")->type_name("LABEL");
    add_file(verb, "--passphrase-file", options.passphrase_file, "the passphrase");
    add_so_pin_file(verb, options);
}

void add_backup_verbs(CommandLine& line) {
    const auto [bring_back, options] =
        line.add(line.root(), "restore", "Bring back what a backup has and the store lacks", restore);
    add_pin_file(bring_back, options);
    add_picking(bring_back, options);
    bring_back.add_flag("--list", options.only_lists, "Show what it has, and change nothing");
    bring_back.add_flag("--yes", options.yes, "Also bring back what was destroyed or deleted here");
    add_backup_file(bring_back, options);
    add_recovery_key(bring_back, options);

    const Verb save =
        line.add(line.root(), "backup", "Write the partitions and the server's files to an encrypted file", backup);
    add_backup_file(save.app, save.options);
}

void add_recovery_verbs(CommandLine& line, CLI::App& group) {
    const Verb set = line.add(group, "set", "Set it, on the primary's own machine", recovery_set);
    set.app.add_option("FILE", set.options.file, "An X25519 or P-256 public key")->required();
    set.app.add_flag("--yes", set.options.yes, "Replace the one that is there");
    line.add(group, "show", "Print its fingerprint", recovery_show);
    const Verb remove = line.add(group, "remove", "Remove it, on the primary's own machine", recovery_remove);
    remove.app.add_flag("--yes", remove.options.yes, "Do it");
}

void add_name(CLI::App& verb, ClientOptions& options) {
    add_so_pin_file(verb, options);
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
    issue.app
        .add_flag("--admin", issue.options.is_administrator,
                  "For someone who runs `clhsm` from afar, on all partitions")
        ->excludes("--partition", "--member");
    add_role(issue.app, "--role", issue.options.role, {"user"},
             "Let it log in only as the crypto user, which CKU_USER then means")
        ->excludes("--admin", "--member");
    add_recovery_key(issue.app, issue.options);
    add_number(issue.app, "--days", issue.options.days, 1, admin::most_certificate_days,
               "The default is 730, or 3650 for a member");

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
    add_audit_verbs(line, line.add_group("audit", "Read, check and archive a partition's audit log"));
    add_backup_verbs(line);
    add_client_verbs(line,
                     line.add_group("client", "Issue and revoke the certificates of clhsmd's clients and members"));
    add_recovery_verbs(line, line.add_group("recovery", "Manage the key that backups from afar are sealed to"));

    const Verb promote = line.add(line.add_group("member", "Direct a member of a group"), "promote",
                                  "Make it the primary", member_promote);
    promote.app.add_option("ADDRESS", promote.options.address,
                           "From afar: its HOST:PORT. The default is the clhsmd on this home");
    add_so_pin_file(promote.app, promote.options);

    const Verb show = line.add(line.root(), "status", "Show each member, and what needs a person", status);
    add_json(show.app, show.options.json);
    add_number(show.app, "--days", show.options.days, 0, admin::most_certificate_days,
               "Show the certificates that expire within so many; the default is 30");
}

} // namespace clhsm::cli
