// `clhsm key list`: the home-network keys, with the evidence of their use.
#include "cli/access/connection.h"
#include "cli/access/server.h"
#include "cli/commands/key/key.h"
#include "cli/output/listing.h"
#include "emulator/objects/dates.h"
#include "support/utc.h"

namespace clhsm::cli {
namespace {

using emulator::KeyUses;
using emulator::UseResult;

std::vector<KeyUses> uses_in(CK_SLOT_ID slot, const LoginOptions& options) {
    const emulator::ClientSettings settings = client_settings();
    return settings.servers.empty() ? admin::open_local(clhsm_home())->key_uses(slot)
                                    : open_server(settings, options)->key_uses(slot);
}

Cell time_cell(std::uint64_t time) { return time != 0 ? utc_seconds(static_cast<std::time_t>(time)) + "Z" : Cell(); }

const char* state_of(const client::TokenSession& session, CK_OBJECT_HANDLE key,
                     const std::vector<CK_OBJECT_HANDLE>& suspended) {
    const std::optional<emulator::Day> first = emulator::parse_date(session.read(key, CKA_START_DATE));
    const std::optional<emulator::Day> last = emulator::parse_date(session.read(key, CKA_END_DATE));
    return std::ranges::count(suspended, key) != 0 ? "suspended"
           : first && *first > emulator::today()   ? "pending"
           : last && *last < emulator::today()     ? "ended"
                                                   : "active";
}

void add_uses(std::vector<Cell>& row, ByteView ouid, const std::vector<KeyUses>& all) {
    std::map<UseResult, std::size_t> counts;
    std::uint64_t last_good = 0;
    std::uint64_t last_failure = 0;
    for (const KeyUses& uses : all) {
        if (!same_bytes(uses.ouid, ouid)) continue;
        counts[uses.result] += uses.count;
        std::uint64_t& last = uses.result == UseResult::good ? last_good : last_failure;
        last = std::max(last, uses.last);
    }
    for (const UseResult result : {UseResult::good, UseResult::wrong_mac, UseResult::malformed, UseResult::refused})
        row.emplace_back(counts[result]);
    row.insert(row.end(), {time_cell(last_good), time_cell(last_failure)});
}

Table keys_in(const client::TokenSession& session, const std::vector<KeyUses>& uses, const KeyListOptions& options) {
    Table table{"",
                {"hn_id", "profile", "label", "state", "good", "wrong_mac", "malformed", "refused", "last_use",
                 "last_failure", "public_key"},
                {}};
    const std::vector<CK_OBJECT_HANDLE> suspended = session.find(client::Template().flag(CKA_CLHSM_SUSPENDED, true));
    for (const CK_OBJECT_HANDLE key : session.find(client::Template().number(CKA_CLASS, CKO_PRIVATE_KEY))) {
        const auto profile = client::profile_of_key(session, key);
        const Bytes id = session.read(key, CKA_ID);
        if (!profile || id.size() != 1 || is_signing_key(session, CKO_PRIVATE_KEY, {key, *profile})) continue;
        const Bytes whole = client::public_value_of(session, {key, *profile});
        std::string value = to_hex(options.uncompressed ? whole : client::short_form(*profile, whole));
        if (is_quantum_safe(*profile) && !options.json) value.replace(64, std::string::npos, "...");
        std::vector<Cell>& row = table.rows.emplace_back();
        row = {std::size_t{id.front()}, client::letter_of(*profile), std::string(text_of(session.read(key, CKA_LABEL))),
               state_of(session, key, suspended)};
        add_uses(row, session.read(key, CKA_OUID), uses);
        row.emplace_back(value);
    }
    std::sort(table.rows.begin(), table.rows.end());
    return table;
}

Table unknown_ids_in(const std::vector<KeyUses>& all) {
    Table table{"", {"unknown_hn_id", "sucis", "last_use"}, {}};
    for (const KeyUses& uses : all) {
        if (uses.result == UseResult::unknown_id)
            table.rows.push_back({std::size_t{uses.key_id}, uses.count, time_cell(uses.last)});
    }
    return table;
}

} // namespace

ExitStatus key_list(const KeyListOptions& options) {
    if (options.all) return object_list(options);
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const std::vector<KeyUses> uses = uses_in(connection.slot(), options);
    const Table unknown = unknown_ids_in(uses);
    const Table table = options.only_unknown ? unknown : keys_in(connection.session(), uses, options);
    if (options.json || options.only_unknown) {
        print_listing(table.headings, table.rows, options.json);
    } else {
        print_tables({table, unknown}, false);
    }
    return all_good;
}

} // namespace clhsm::cli
