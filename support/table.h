#pragma once

#include "support/text.h"

namespace clhsm {

// Rows of equal length, in columns that line up.
inline std::string format_table(const std::vector<std::vector<std::string>>& rows) {
    const auto width_of = [](const std::string& cell) {
        return static_cast<std::size_t>(
            std::count_if(cell.begin(), cell.end(), [](char c) { return (c & 0xc0) != 0x80; }));
    };
    std::vector<std::size_t> widths(rows.front().size());
    for (const auto& row : rows) {
        for (std::size_t column = 0; column < widths.size(); column++)
            widths[column] = std::max(widths[column], width_of(row.at(column)));
    }
    std::string text;
    for (const auto& row : rows) {
        for (std::size_t column = 0; column + 1 < widths.size(); column++)
            text.append(row[column]).append(widths[column] + 2 - width_of(row[column]), ' ');
        text.append(row.back()).append("\n");
    }
    return text;
}

} // namespace clhsm
