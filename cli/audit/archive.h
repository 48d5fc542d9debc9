// The file of `clhsm audit archive`: one JSON object on each line. docs/reference/audit.md gives the format.
#pragma once

#include "cli/input/input.h"
#include "emulator/store/records.h"

namespace clhsm::cli {

// Some entries of one chain, which follow each other.
struct LogPart {
    std::string member;
    emulator::AuditPosition start;
    emulator::AuditPosition end;
    std::vector<emulator::AuditEntry> entries;

    // Empty if its entries lead from its start to its end.
    std::string fault() const;
    bool has(const emulator::AuditPosition& position) const;
};

std::string write_archive(const std::string& partition, const std::vector<LogPart>& parts);
// Throws std::runtime_error, which names the line.
std::vector<LogPart> read_archive(InputFile& input);

} // namespace clhsm::cli
