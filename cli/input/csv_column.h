// One column of a CSV file, which its header names.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

struct csv_parser;

namespace clhsm::cli {

class CsvColumn {
public:
    struct Row {
        std::string value;
        const char* fault = nullptr;
    };

    // Null unless a cell of the line is one of the names, in any case. Commas, semicolons, tabs or bars split it.
    static std::unique_ptr<CsvColumn> under_header(std::string_view line, std::span<const std::string_view> names);

    explicit CsvColumn(char separator);
    CsvColumn(const CsvColumn&) = delete;
    CsvColumn& operator=(const CsvColumn&) = delete;
    ~CsvColumn();

    // Adds the row that the line ends, unless that is blank. A quoted cell can go on for lines, but throws
    // std::runtime_error past `longest_row`.
    void read_line(std::string_view line, std::size_t longest_row, std::vector<Row>& rows);
    // Throws if a quoted cell is still open.
    void finish() const;

private:
    // True once `cells_` has a whole row.
    bool parse(std::string_view line);
    Row row_from_cells();

    std::unique_ptr<csv_parser> parser_;
    std::vector<std::string> header_;
    std::vector<std::size_t> columns_;
    std::vector<std::string> cells_;
    std::size_t open_size_ = 0; // of a row that has not ended yet
    bool has_row_ = false;
    bool lacks_memory_ = false;
};

} // namespace clhsm::cli
