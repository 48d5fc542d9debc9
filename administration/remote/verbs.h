// What a remote administrator sends: a Heading, and then the arguments of the function that the verb is named for.
#pragma once

#include "administration/types.h"

namespace clhsm::admin {

// Grouped by what they act on: the connection, the home, a login and a log.
enum class Verb {
    status,
    key_uses,
    challenge,
    approve,
    take_turn,
    end_turn,

    partitions,
    require_whole,
    log_in,
    delete_unusable_partition,
    open_log_without_login,
    back_up,
    copy,
    losses_since,
    restore_partitions,
    clients,
    issue,
    assign,
    revoke,
    unlock_client,
    promote,
    recovery_key,

    rename_partition,
    change_policy,
    delete_partition,
    open_log,
    change_own_pin,
    set_pin,
    unlock,
    retire_old_pin,
    remove_pin,
    objects,
    create,
    generate,
    edit,
    destroy,
    set_trust,
    wrap,
    unwrap,
    merge,

    chains,
    entries,
    open_details,
    verify,
    prune,
};
constexpr Verb last_of(Verb /*any*/) { return Verb::prune; }

// It changes when a verb's number, arguments or result do.
constexpr std::uint64_t verbs_version = 1;

struct Heading {
    std::uint64_t version = verbs_version;
    Verb verb = Verb::status;
    ByteView pin; // a security officer's, for a verb that needs one and has no login
};
CLHSM_FIELDS(Heading, version, verb, pin)

// Saved partitions travel as a backup has them.
struct SentPartitions {
    std::uint64_t format = 0;
    Bytes contents;
};
CLHSM_FIELDS(SentPartitions, format, contents)

constexpr std::string_view approval_purpose = "approval";

} // namespace clhsm::admin
