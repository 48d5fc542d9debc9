// The verbs of `clhsm`. Each returns its exit status, or throws if it could not run.
#pragma once

#include "cli/commands/pdcp/options.h"
#include "cli/commands/v2x/options.h"
#include "clients/suci/identifiers.h"
#include "clients/token/session.h"

#include <optional>

namespace clhsm::cli {

enum ExitStatus { all_good = 0, some_refused = 1, could_not_run = 2 };

// Every verb's options. Each verb is offered only those that it reads.
struct Options {
    std::string partition;
    std::string pin_file;
    std::string so_pin_file;
    std::string new_pin_file;
    std::string passphrase_file;
    std::optional<CK_USER_TYPE> role;
    std::optional<CK_USER_TYPE> acting_role;
    std::string device;
    std::string operation;
    std::string label;
    std::string file;
    std::string uri;
    std::string core;
    std::string format;
    std::optional<std::uint8_t> key_id;
    std::optional<client::Scheme> profile;
    std::size_t mnc_digits = 0;
    std::string routing_indicator = "0";
    bool uncompressed = false;
    bool json = false;
    bool yes = false;
    bool only_lists = false;
    bool keeps_old_pin = false;

    // With `label` and `key_id`, these pick objects or describe a new one.
    std::optional<Bytes> id;
    std::optional<Bytes> ouid;
    std::string object_class;
    std::string type;
    std::vector<std::string> uses;
    std::string new_label;
    std::string wrapping_label;
    std::optional<Bytes> start_date; // as a CK_DATE, or empty for none
    std::optional<Bytes> end_date;
    bool all = false;
    bool extractable = false;
    bool unextractable = false;
    bool only_trusted_wrap = false;

    std::string strict;
    std::string open;
    std::string pace;
    std::size_t attempts = 0;

    std::vector<std::string> assigned; // labels of partitions
    std::size_t days = 0;
    bool is_member = false;

    RoadOptions road;
    PacketOptions packets;
};

ExitStatus init(const Options& options);
ExitStatus devices(const Options& options);
ExitStatus tune(const Options& options);
ExitStatus selftest(const Options& options);
ExitStatus key_import(const Options& options);
ExitStatus key_generate(const Options& options);
ExitStatus key_public(const Options& options);
ExitStatus key_list(const Options& options);
ExitStatus object_import(const Options& options);
ExitStatus object_generate(const Options& options);
ExitStatus object_public(const Options& options);
ExitStatus object_list(const Options& options);
ExitStatus object_set(const Options& options);
ExitStatus object_delete(const Options& options);
ExitStatus object_trust(const Options& options);
ExitStatus object_distrust(const Options& options);
ExitStatus object_wrap(const Options& options);
ExitStatus object_unwrap(const Options& options);
ExitStatus partition_list(const Options& options);
ExitStatus partition_show(const Options& options);
ExitStatus partition_rename(const Options& options);
ExitStatus partition_policy(const Options& options);
ExitStatus partition_delete(const Options& options);
ExitStatus partition_clone(const Options& options);
ExitStatus client_issue(const Options& options);
ExitStatus client_assign(const Options& options);
ExitStatus client_revoke(const Options& options);
ExitStatus client_unlock(const Options& options);
ExitStatus member_promote(const Options& options);
ExitStatus client_list(const Options& options);
ExitStatus pin_change(const Options& options);
ExitStatus pin_set(const Options& options);
ExitStatus pin_unlock(const Options& options);
ExitStatus pin_retire(const Options& options);
ExitStatus pin_remove(const Options& options);
ExitStatus audit_show(const Options& options);
ExitStatus audit_verify(const Options& options);
ExitStatus backup(const Options& options);
ExitStatus restore(const Options& options);
ExitStatus suci_decrypt(const Options& options);
ExitStatus suci_encrypt(const Options& options);
ExitStatus pdcp(const Options& options);
ExitStatus v2x_verify(const Options& options);
ExitStatus v2x_sign(const Options& options);
ExitStatus v2x_generate(const Options& options);

} // namespace clhsm::cli
