// The rows of a CSV file, from its lines.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct csv_parser;

namespace clhsm::cli {

class CsvRows {
public:
    static constexpr std::array separators{',', ';', '\t', '|'};

    explicit CsvRows(char separator);
    CsvRows(const CsvRows&) = delete;
    CsvRows& operator=(const CsvRows&) = delete;
    ~CsvRows();

    // True if the line ends a row. A quoted cell can go on for lines, but throws std::runtime_error past `longest_row`.
    bool read_line(std::string_view line, std::size_t longest_row = SIZE_MAX);
    // Of the row that has just ended.
    std::span<const std::string_view> cells() const { return cells_; }
    // Throws if a quoted cell is still open.
    void finish() const;

private:
    std::unique_ptr<csv_parser> parser_;
    std::string text_;
    std::vector<std::size_t> ends_; // of the cells in that text
    std::vector<std::string_view> cells_;
    std::size_t open_size_ = 0; // of a row that has not ended yet
    bool has_row_ = false;
    bool lacks_memory_ = false;
};

// Without what stands around it. Spreadsheets keep leading zeros as ="001..." or '001...
std::string_view value_in_cell(std::string_view cell);
inline bool is_blank_cell(std::string_view cell) { return value_in_cell(cell).empty(); }

} // namespace clhsm::cli
