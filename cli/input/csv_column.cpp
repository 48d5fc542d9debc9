#include "cli/input/csv_column.h"

#include <strings.h>
#include <algorithm>

namespace clhsm::cli {

std::unique_ptr<CsvColumn> CsvColumn::under_header(std::string_view line, std::span<const std::string_view> names) {
    for (const char separator : CsvRows::separators) {
        auto table = std::make_unique<CsvColumn>(separator);
        if (!table->rows_.read_line(line)) continue;
        table->header_.assign(table->rows_.cells().begin(), table->rows_.cells().end());
        for (std::size_t column = 0; column < table->header_.size(); column++) {
            const std::string_view title = value_in_cell(table->header_[column]);
            const auto is_title = [&](std::string_view name) {
                return name.size() == title.size() && strncasecmp(name.data(), title.data(), name.size()) == 0;
            };
            // Another separator at a title's edge shows that this one is wrong, as in `;SUCI`.
            if (std::ranges::any_of(names, is_title) && table->header_[column].find_first_of(",;") == std::string::npos)
                table->columns_.push_back(column);
        }
        const bool has_tabs =
            separator != '\t' && table->header_.size() == 1 && line.find('\t') != std::string_view::npos;
        if (!table->columns_.empty() && !has_tabs) return table;
    }
    return nullptr;
}

void CsvColumn::read_line(std::string_view line, std::size_t longest_row, std::vector<Row>& rows) {
    if (!rows_.read_line(line, longest_row)) return;
    const std::span<const std::string_view> cells = rows_.cells();
    // Files that were joined repeat their header.
    if (!std::ranges::all_of(cells, is_blank_cell) && !std::ranges::equal(cells, header_))
        rows.push_back(row_from(cells));
}

CsvColumn::Row CsvColumn::row_from(std::span<const std::string_view> cells) const {
    if (!std::ranges::all_of(cells.subspan(std::min(cells.size(), header_.size())), is_blank_cell))
        return {{}, "the row has more cells than the header, so its columns may have shifted"};
    // A file may have both an IMSI and the SUPI that repeats it.
    const auto digits_of = [](std::string_view text) { return text.substr(text.starts_with("imsi-") ? 5 : 0); };
    std::string_view found;
    for (const std::size_t column : columns_) {
        const std::string_view value = column < cells.size() ? value_in_cell(cells[column]) : "";
        if (!found.empty() && !value.empty() && digits_of(found) != digits_of(value))
            return {{}, "the row has two identifiers that differ; give one in each row"};
        if (value.size() > found.size()) found = value;
    }
    return found.empty() ? Row{{}, "the row has no identifier in its column"} : Row{std::string(found)};
}

} // namespace clhsm::cli
