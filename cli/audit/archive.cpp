#include "cli/audit/archive.h"

#include "cli/input/numbered_lines.h"
#include "emulator/audit/verification.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

namespace clhsm::cli {
namespace {

using emulator::AuditEntry;
using emulator::AuditPosition;
using Json = nlohmann::ordered_json;

constexpr const char* version_name = "clhsm_audit_archive";

Bytes hex_in(const Json& line, const char* name) {
    const std::optional<Bytes> bytes = parse_hex(line.at(name).get<std::string>());
    if (!bytes) throw std::runtime_error(std::string(name) + " is not hex");
    return *bytes;
}

AuditPosition position_in(const Json& line, const char* count, const char* hash) {
    AuditPosition position{line.at(count).get<std::uint64_t>(), {}};
    const Bytes bytes = hex_in(line, hash);
    if (bytes.size() != position.hash.size()) throw std::runtime_error(std::string(hash) + " needs 64 hex digits");
    std::ranges::copy(bytes, position.hash.begin());
    return position;
}

AuditEntry entry_in(const Json& line) {
    const std::string who = line.at("who");
    return {line.at("entry"),    line.at("time"),   line.at("role").get<std::string>() + (who.empty() ? "" : " " + who),
            line.at("event"),    line.at("detail"), hex_in(line, "sealed_detail"),
            hex_in(line, "hash")};
}

} // namespace

std::string LogPart::fault() const {
    AuditPosition position = start;
    for (const AuditEntry& entry : entries) {
        if (std::string found = follow_entry(position, entry); !found.empty()) return found;
    }
    return position == end ? ""
                           : "it ends at entry " + std::to_string(position.count) + ", and not as it should at " +
                                 std::to_string(end.count);
}

bool LogPart::has(const AuditPosition& position) const {
    const auto found = std::ranges::lower_bound(entries, position.count, {}, &AuditEntry::sequence);
    return found != entries.end() && found->sequence == position.count && same_bytes(found->hash, position.hash);
}

std::string write_archive(const std::string& partition, const std::vector<LogPart>& parts) {
    std::string text;
    const auto add = [&](const Json& line) {
        text.append(line.dump(-1, ' ', true, Json::error_handler_t::replace)).append("\n");
    };
    add({{version_name, 1}, {"partition", partition}, {"parts", parts.size()}});
    for (const LogPart& part : parts) {
        add({{"member", part.member},
             {"start", part.start.count},
             {"start_hash", to_hex(part.start.hash)},
             {"end", part.end.count},
             {"end_hash", to_hex(part.end.hash)}});
        for (const AuditEntry& entry : part.entries) {
            add({{"entry", entry.sequence},
                 {"time", entry.time},
                 {"who", entry.who()},
                 {"role", entry.role()},
                 {"event", entry.event},
                 {"detail", entry.detail},
                 {"sealed_detail", to_hex(entry.sealed_detail)},
                 {"hash", to_hex(entry.hash)}});
        }
    }
    return text;
}

std::vector<LogPart> read_archive(InputFile& input) {
    NumberedLines lines(input);
    std::optional<std::size_t> expected;
    std::vector<LogPart> parts;
    while (const std::optional<std::string_view> whole = lines.next()) {
        const std::string_view text = trim(*whole);
        if (text.empty()) continue;
        try {
            // It has no arrays, and a deep nest of them would only take memory.
            const Json line = Json::parse(text, [](int depth, auto /*event*/, auto& /*value*/) { return depth < 2; });
            if (!expected) {
                if (!line.contains(version_name) || !line.at(version_name).is_number_unsigned())
                    throw std::runtime_error("this is no archive of an audit log");
                if (line.at(version_name) != 1)
                    throw std::runtime_error("the archive is from a later version of clhsm");
                expected = line.at("parts").get<std::size_t>();
            } else if (line.contains("member") || parts.empty()) {
                parts.push_back({line.at("member"),
                                 position_in(line, "start", "start_hash"),
                                 position_in(line, "end", "end_hash"),
                                 {}});
            } else {
                parts.back().entries.push_back(entry_in(line));
            }
        } catch (const Json::parse_error&) {
            lines.refuse(expected ? "it is not JSON" : "this is no archive of an audit log");
        } catch (const std::exception& error) {
            lines.refuse(error.what());
        }
    }
    if (parts.size() != expected)
        throw std::runtime_error(input.name() + (expected ? " has been cut short, or added to" : " is empty"));
    return parts;
}

} // namespace clhsm::cli
