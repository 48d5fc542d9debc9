#include "cli/input/csv_column.h"

#include "cli/input/input.h"

#include <csv.h>

#include <strings.h>
#include <utility>

namespace clhsm::cli {
namespace {

// Spreadsheets keep leading zeros as ="001..." or '001...
std::string_view value_in(std::string_view cell) {
    cell = bare_value(cell);
    return cell.starts_with("=\"") || cell.starts_with('\'') ? bare_value(cell.substr(1)) : cell;
}

bool is_blank(const std::string& cell) { return value_in(cell).empty(); }

[[noreturn]] void refuse_open_quote() {
    throw std::runtime_error("a quote in the CSV file is never closed, so the rows after it cannot be told apart");
}

} // namespace

std::unique_ptr<CsvColumn> CsvColumn::under_header(std::string_view line, std::span<const std::string_view> names) {
    for (const char separator : {',', ';', '\t', '|'}) {
        auto table = std::make_unique<CsvColumn>(separator);
        if (!table->parse(line)) continue;
        table->header_ = std::exchange(table->cells_, {});
        for (std::size_t column = 0; column < table->header_.size(); column++) {
            const std::string_view title = value_in(table->header_[column]);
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

CsvColumn::CsvColumn(char separator) : parser_(std::make_unique<csv_parser>()) {
    csv_init(parser_.get(), CSV_REPALL_NL);
    csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
    csv_set_space_func(parser_.get(), [](unsigned char character) { return int{character == ' '}; });
}

CsvColumn::~CsvColumn() { csv_free(parser_.get()); }

bool CsvColumn::parse(std::string_view line) {
    // No exception may pass through libcsv.
    const auto add_cell = [](void* start, std::size_t size, void* self) noexcept {
        auto& table = *static_cast<CsvColumn*>(self);
        try {
            table.cells_.emplace_back(std::string_view(static_cast<const char*>(start), size));
        } catch (const std::bad_alloc&) {
            table.lacks_memory_ = true;
        }
    };
    const auto end_row = [](int /*character*/, void* self) noexcept { static_cast<CsvColumn*>(self)->has_row_ = true; };
    for (const std::string_view text : {line, std::string_view("\n")}) {
        if (csv_parse(parser_.get(), text.data(), text.size(), add_cell, end_row, this) != text.size() || lacks_memory_)
            throw std::bad_alloc();
    }
    return std::exchange(has_row_, false);
}

void CsvColumn::read_line(std::string_view line, std::size_t longest_row, std::vector<Row>& rows) {
    if (!parse(line)) {
        open_size_ += line.size() + 1;
        if (open_size_ > longest_row) refuse_open_quote();
        return;
    }
    open_size_ = 0;
    // Files that were joined repeat their header.
    if (!std::ranges::all_of(cells_, is_blank) && cells_ != header_) rows.push_back(row_from_cells());
    cells_.clear();
}

CsvColumn::Row CsvColumn::row_from_cells() {
    cells_.resize(std::max(cells_.size(), header_.size()));
    if (!std::ranges::all_of(std::span(cells_).subspan(header_.size()), is_blank))
        return {{}, "the row has more cells than the header, so its columns may have shifted"};
    // A file may have both an IMSI and the SUPI that repeats it.
    const auto digits_of = [](std::string_view text) { return text.substr(text.starts_with("imsi-") ? 5 : 0); };
    std::string_view found;
    for (const std::size_t column : columns_) {
        const std::string_view value = value_in(cells_[column]);
        if (!found.empty() && !value.empty() && digits_of(found) != digits_of(value))
            return {{}, "the row has two identifiers that differ; give one in each row"};
        if (value.size() > found.size()) found = value;
    }
    return found.empty() ? Row{{}, "the row has no identifier in its column"} : Row{std::string(found)};
}

void CsvColumn::finish() const {
    if (open_size_ != 0) refuse_open_quote();
}

} // namespace clhsm::cli
