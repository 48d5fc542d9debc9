// One column of a CSV file, which its header names.
#pragma once

#include "cli/input/csv_rows.h"

namespace clhsm::cli {

class CsvColumn {
public:
    struct Row {
        std::string value;
        const char* fault = nullptr;
    };

    // Null unless a cell of the line is one of the names, in any case. Commas, semicolons, tabs or bars split it.
    static std::unique_ptr<CsvColumn> under_header(std::string_view line, std::span<const std::string_view> names);

    explicit CsvColumn(char separator) : rows_(separator) {}

    // Adds the row that the line ends, unless that is blank. A quoted cell can go on for lines, but throws
    // std::runtime_error past `longest_row`.
    void read_line(std::string_view line, std::size_t longest_row, std::vector<Row>& rows);
    // Throws if a quoted cell is still open.
    void finish() const { rows_.finish(); }

private:
    Row row_from(std::span<const std::string_view> cells) const;

    CsvRows rows_;
    std::vector<std::string> header_;
    std::vector<std::size_t> columns_;
};

} // namespace clhsm::cli
