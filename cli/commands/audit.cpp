#include "cli/commands/audit.h"

#include "cli/access/administrator.h"
#include "cli/audit/archive.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "emulator/audit/log.h"
#include "support/utc.h"
#include "support/whole_file.h"

#include <unordered_set>

namespace clhsm::cli {
namespace {

using emulator::AuditChain;
using emulator::AuditEntry;
using emulator::AuditPosition;

// The role that was asked for, else the first whose PIN is at hand, else one to prompt for.
emulator::Role reader_of(const admin::PartitionInfo& partition, const LoginOptions& options) {
    if (options.role) return options.role;
    const auto can_log_in = [&](CK_USER_TYPE role) {
        return partition.roles.contains(role) && !partition.is_locked(role);
    };
    const std::array<CK_USER_TYPE, 3> readers{CKU_AUDIT, CKU_SO, CKU_CRYPTO_OFFICER};
    for (const CK_USER_TYPE role : readers) {
        if (can_log_in(role) && is_pin_given(role, options)) return role;
    }
    for (const CK_USER_TYPE role : readers) {
        if (can_log_in(role) && can_prompt()) return role;
    }
    return std::nullopt;
}

struct OpenLog {
    explicit OpenLog(const LoginOptions& options) : hsm(options), reader(reader_of(partition, options)) {}

    // Up to the first entry that is not before that time.
    LogPart read(std::size_t number, const AuditChain& chain, std::optional<std::uint64_t> before = {}) const {
        LogPart part{chain.member, chain.start, chain.end, {}};
        for (std::uint64_t at = chain.start.count; at < chain.end.count; at += admin::AuditLog::longest_piece) {
            for (AuditEntry& entry :
                 log->entries(number, at, std::min(chain.end.count, at + admin::AuditLog::longest_piece))) {
                if (before && entry.time >= *before) {
                    part.end = part.entries.empty() ? part.start : emulator::position_of(part.entries.back());
                    return part;
                }
                part.entries.push_back(std::move(entry));
            }
        }
        return part;
    }

    bool has(const std::vector<AuditChain>& chains, const AuditPosition& position) const {
        for (std::size_t number = 0; number < chains.size(); number++) {
            if (position.count <= chains[number].start.count) continue;
            const std::vector<AuditEntry> found = log->entries(number, position.count - 1, position.count);
            if (!found.empty() && emulator::position_of(found.front()) == position) return true;
        }
        return false;
    }

    std::string subject() const { return "The audit log of partition " + in_quotes(partition.label); }

    Administrator hsm;
    admin::PartitionInfo partition = hsm.partition_or_deleted();
    emulator::Role reader;
    std::unique_ptr<admin::AuditLog> log =
        reader ? hsm.log_in(partition, *reader)->audit_log() : hsm->audit_log(partition);
};

// Each with its file's name.
std::vector<std::pair<std::string, LogPart>> read_archives(const AuditOptions& options) {
    std::vector<std::pair<std::string, LogPart>> all;
    for (const std::string& path : options.archives) {
        InputFile input(path);
        for (LogPart& part : read_archive(input)) all.emplace_back(input.name(), std::move(part));
    }
    return all;
}

struct Shown {
    std::uint64_t order; // its time, unless the clock has been put back
    const AuditEntry* entry;
    const LogPart* part;
};

std::vector<Shown> in_order_of_time(const std::vector<LogPart>& parts, std::uint64_t since) {
    std::vector<Shown> all;
    std::unordered_set<std::string_view> hashes; // an archive may overlap the log
    for (const LogPart& part : parts) {
        std::uint64_t latest = 0;
        for (const AuditEntry& entry : part.entries) {
            latest = std::max(latest, entry.time);
            if (entry.time >= since && hashes.insert(text_of(entry.hash)).second)
                all.push_back({latest, &entry, &part});
        }
    }
    std::ranges::stable_sort(all, {}, [](const Shown& one) { return std::pair(one.order, one.entry->sequence); });
    return all;
}

void describe_chains(const OpenLog& open, const std::vector<AuditChain>& chains) {
    const auto count_of = [](const AuditChain& chain) { return chain.end.count - chain.start.count; };
    std::uint64_t entries = 0;
    for (const AuditChain& chain : chains) entries += count_of(chain);
    print(open.subject() + " is whole: " + std::to_string(entries) + " entries, ending in hash " +
          to_hex(chains.front().end.hash) + ".\n");
    const auto unsigned_in = [](const AuditChain& chain) {
        return chain.end.count - std::max(chain.start.count, chain.signed_end.count);
    };
    if (!open.reader) {
        print("Its signature was not checked, as that needs a role's PIN.\n");
    } else if (unsigned_in(chains.front()) > 0) {
        print("The last " + std::to_string(unsigned_in(chains.front())) +
              " were written with no one logged in, and are not signed yet.\n");
    }
    for (const AuditChain& chain : std::span(chains).subspan(1)) {
        if (count_of(chain) == 0) continue;
        print(
            "Of its entries, " + std::to_string(count_of(chain)) + " are from member " + in_quotes(chain.member) +
            ", ending in hash " + to_hex(chain.end.hash) +
            (unsigned_in(chain) > 0 ? ". The last " + std::to_string(unsigned_in(chain)) + " are not signed yet" : "") +
            ".\n");
    }
}

// An archive is vouched for by the log, or by a later archive that is.
ExitStatus check_archives(const OpenLog& open, const std::vector<AuditChain>& chains,
                          const std::vector<std::pair<std::string, LogPart>>& archived) {
    std::vector<AuditPosition> starts;
    for (const AuditChain& chain : chains) {
        if (chain.is_pruned()) starts.push_back(chain.start);
    }
    std::vector<std::string> faults(archived.size());
    std::ranges::transform(archived, faults.begin(), [](const auto& one) { return one.second.fault(); });
    std::vector<const LogPart*> linked;
    const auto is_held = [&](const AuditPosition& position) {
        return std::ranges::any_of(linked, [&](const LogPart* part) { return part->has(position); }) ||
               open.has(chains, position);
    };
    for (std::size_t before = SIZE_MAX; std::exchange(before, linked.size()) != linked.size();) {
        for (std::size_t place = 0; place < archived.size(); place++) {
            const LogPart& part = archived[place].second;
            if (!faults[place].empty() || std::ranges::count(linked, &part) != 0) continue;
            if (std::ranges::count(starts, part.end) == 0 && !is_held(part.end)) continue;
            linked.push_back(&part);
            starts.push_back(part.start);
        }
    }
    for (std::size_t place = 0; place < archived.size(); place++) {
        const auto& [name, part] = archived[place];
        const std::string range = "entries " + std::to_string(part.start.count + 1) + " to " +
                                  std::to_string(part.end.count) +
                                  (part.member.empty() ? "" : " from " + in_quotes(part.member));
        const char* verdict =
            !faults[place].empty() ? " is broken: "
            : std::ranges::count(linked, &part) != 0
                ? " is whole, and leads to the log: "
                : " does not lead to this log; it is another's, has been rewritten, or needs a later archive: ";
        print(name + verdict + (faults[place].empty() ? range : faults[place]) + ".\n");
    }
    std::erase_if(starts, [&](const AuditPosition& start) { return start.count == 0 || is_held(start); });
    if (!starts.empty())
        print("Earlier entries have been pruned. Give their files with --archive to check those too.\n");
    return linked.size() == archived.size() ? all_good : some_refused;
}

} // namespace

ExitStatus audit_show(const AuditShowOptions& options) {
    std::vector<LogPart> parts;
    for (auto& archived : read_archives(options)) parts.push_back(std::move(archived.second));
    const OpenLog open(options);
    const std::vector<AuditChain> chains = open.log->chains();
    for (std::size_t number = 0; number < chains.size(); number++) parts.push_back(open.read(number, chains[number]));

    const std::vector<Shown> all = in_order_of_time(parts, options.since.value_or(0));
    std::vector<std::vector<Cell>> rows;
    for (std::span<const Shown> rest = all; !rest.empty();) {
        const std::span<const Shown> piece =
            rest.first(std::min<std::size_t>(rest.size(), admin::AuditLog::longest_piece));
        rest = rest.subspan(piece.size());
        std::vector<Bytes> sealed;
        for (const Shown& one : piece) sealed.push_back(one.entry->sealed_detail);
        const std::vector<std::string> names = open.log->open_details(sealed);
        for (std::size_t place = 0; place < piece.size(); place++) {
            const AuditEntry& entry = *piece[place].entry;
            rows.push_back({entry.sequence, utc_seconds(static_cast<std::time_t>(entry.time)) + "Z",
                            piece[place].part->member, std::string(entry.who()), std::string(entry.role()), entry.event,
                            entry.detail + (names.at(place).empty() ? "" : " " + names[place])});
        }
    }
    print_listing({"entry", "time", "member", "who", "role", "event", "detail"}, rows, options.json);
    return all_good;
}

ExitStatus audit_verify(const AuditOptions& options) {
    const auto archived = read_archives(options);
    const OpenLog open(options);
    const emulator::LogVerdict log = open.log->verify();
    if (!log.fault.empty()) {
        print(open.subject() + " is broken: " + log.fault + ".\n");
        return some_refused;
    }
    describe_chains(open, log.chains);
    return check_archives(open, log.chains, archived);
}

ExitStatus audit_archive(const AuditArchiveOptions& options) {
    if (std::filesystem::exists(std::filesystem::symlink_status(options.file))) refuse_existing(options.file);
    const OpenLog open(options);
    if (options.prunes && open.reader != CKU_AUDIT && open.reader != CKU_SO)
        throw std::runtime_error("--prune needs the auditor's or the security officer's PIN");
    // In this order, so that all that is archived has been checked.
    const std::vector<AuditChain> chains = open.log->chains();
    const std::string fault = open.log->verify().fault;
    std::vector<LogPart> parts;
    std::vector<AuditPosition> starts;
    std::size_t entries = 0;
    for (std::size_t number = 0; number < chains.size(); number++) {
        LogPart part = open.read(number, chains[number], options.before);
        if (fault.empty() && !part.fault().empty())
            throw std::runtime_error("the log has just been pruned; run this again");
        starts.push_back(part.end);
        entries += part.entries.size();
        if (!part.entries.empty()) parts.push_back(std::move(part));
    }
    if (entries == 0) {
        print("There is no such entry, so no archive was written.\n");
        return all_good;
    }
    const std::string text = write_archive(open.partition.label, parts);
    write_whole_file(options.file, bytes_of(text), IfPresent::refuse);
    print("Archived " + std::to_string(entries) + " entries in " + in_quotes(options.file) + ".\n");
    if (!fault.empty()) print(open.subject() + " is broken: " + fault + ".\n");
    if (options.prunes) {
        open.log->prune(starts, "sha256=" + to_hex(emulator::digest_of({bytes_of(text)})) +
                                    (fault.empty() ? "" : " broken=yes") + " file=" + in_quotes(options.file));
        print("Pruned them from the log. Keep the archive, which is now their only copy.\n");
    }
    return fault.empty() ? all_good : some_refused;
}

} // namespace clhsm::cli
