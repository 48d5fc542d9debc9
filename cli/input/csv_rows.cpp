#include "cli/input/csv_rows.h"

#include "cli/input/input.h"

#include <csv.h>

#include <utility>

namespace clhsm::cli {
namespace {

[[noreturn]] void refuse_open_quote() {
    throw std::runtime_error("a quote in the CSV file is never closed, so the rows after it cannot be told apart");
}

} // namespace

std::string_view value_in_cell(std::string_view cell) {
    cell = bare_value(cell);
    return cell.starts_with("=\"") || cell.starts_with('\'') ? bare_value(cell.substr(1)) : cell;
}

CsvRows::CsvRows(char separator) : parser_(std::make_unique<csv_parser>()) {
    csv_init(parser_.get(), CSV_REPALL_NL);
    csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
    csv_set_space_func(parser_.get(), [](unsigned char character) { return int{character == ' '}; });
}

CsvRows::~CsvRows() { csv_free(parser_.get()); }

bool CsvRows::read_line(std::string_view line, std::size_t longest_row) {
    if (std::exchange(has_row_, false)) {
        text_.clear();
        ends_.clear();
        cells_.clear();
    }
    // No exception may pass through libcsv.
    const auto add_cell = [](void* start, std::size_t size, void* self) noexcept {
        auto& rows = *static_cast<CsvRows*>(self);
        try {
            rows.ends_.push_back(rows.text_.append(std::string_view(static_cast<const char*>(start), size)).size());
        } catch (const std::bad_alloc&) {
            rows.lacks_memory_ = true;
        }
    };
    const auto end_row = [](int /*character*/, void* self) noexcept { static_cast<CsvRows*>(self)->has_row_ = true; };
    for (const std::string_view text : {line, std::string_view("\n")}) {
        if (csv_parse(parser_.get(), text.data(), text.size(), add_cell, end_row, this) != text.size() || lacks_memory_)
            throw std::bad_alloc();
    }
    open_size_ = has_row_ ? 0 : open_size_ + line.size() + 1;
    if (open_size_ > longest_row) refuse_open_quote();
    if (!has_row_) return false;
    std::size_t start = 0;
    for (const std::size_t end : ends_) {
        cells_.emplace_back(text_.data() + start, end - start);
        start = end;
    }
    return true;
}

void CsvRows::finish() const {
    if (open_size_ != 0) refuse_open_quote();
}

} // namespace clhsm::cli
