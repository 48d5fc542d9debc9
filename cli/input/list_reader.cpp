#include "cli/input/list_reader.h"

#include "support/text.h"

namespace clhsm::cli {

std::string ListForm::line_is_too_long() const {
    return "the line is too long: the limit is " + with_commas(static_cast<double>(longest_line)) + " bytes";
}

std::optional<ListValue> ListReader::Block::next() {
    if (next_row_ < rows_.size()) {
        const CsvColumn::Row& row = rows_[next_row_++];
        return row.fault != nullptr ? ListValue{{}, row.fault} : reader_->value_in(row.value);
    }
    while (!lines_.is_done()) {
        const std::string_view line = lines_.next();
        if (line.size() > reader_->form_.longest_line) return ListValue{{}, reader_->too_long_.c_str()};
        if (const std::string_view bare = bare_value(line); !bare.empty()) return reader_->value_in(bare);
    }
    return std::nullopt;
}

ListValue ListReader::value_in(std::string_view bare) const {
    return form_.find != nullptr ? form_.find(bare).value_or(ListValue{bare}) : ListValue{bare};
}

bool ListReader::read(Block& block, const std::atomic<bool>& is_unwanted) {
    block.memory_.reserve(2 * BlockReader::block_size);
    const std::string_view text = text_.next(block.memory_, is_unwanted);
    block.reader_ = this;
    block.is_full_ = text.size() >= BlockReader::block_size;
    block.lines_ = LineSplitter(text);
    block.rows_.clear();
    block.next_row_ = 0;
    if (may_meet_header_) look_for_header(block.lines_);
    while (table_ && !block.lines_.is_done()) {
        const std::string_view line = block.lines_.next();
        if (line.size() > form_.longest_line) {
            block.rows_.push_back({{}, too_long_.c_str()});
        } else {
            table_->read_line(line, form_.longest_line, block.rows_);
        }
    }
    if (table_ && text.empty() && !is_unwanted) table_->finish();
    return !text.empty();
}

// Titles and comments may stand above a header, but no value.
void ListReader::look_for_header(LineSplitter& lines) {
    constexpr std::size_t most_titles = 16;
    std::size_t titles = 0;
    for (LineSplitter ahead = lines; !ahead.is_done() && titles <= most_titles;) {
        const std::string_view line = ahead.next();
        const std::string_view bare = bare_value(line);
        if (bare.empty()) continue;
        may_meet_header_ = false;
        const bool is_number = bare.find_first_not_of("0123456789abcdefABCDEFx :") == std::string_view::npos;
        if (line.size() > form_.longest_line || is_number || form_.find(bare)) return;
        table_ = CsvColumn::under_header(line, form_.column_names);
        if (table_) return static_cast<void>(lines = ahead);
        titles++;
    }
}

} // namespace clhsm::cli
