// A list's values, in blocks: one for each line that is not blank, or for each row beneath a CSV header.
#pragma once

#include "cli/input/block_reader.h"
#include "cli/input/csv_column.h"
#include "cli/input/list_value.h"

namespace clhsm::cli {

struct ListForm {
    std::size_t longest_line = 16384;
    // Picks a value out of a longer line or cell. If it finds nothing, the whole is the value.
    std::optional<ListValue> (*find)(std::string_view line) = nullptr;
    // What a CSV header may call the values. With none, the list is never a table. They need `find`.
    std::span<const std::string_view> column_names{};

    std::string line_is_too_long() const;
};

class ListReader {
public:
    // It keeps its memory from one use to the next. A thread goes through its own while another reads.
    class Block {
    public:
        // Nothing at the block's end.
        std::optional<ListValue> next();
        bool is_full() const { return is_full_; }

    private:
        friend ListReader;

        const ListReader* reader_ = nullptr;
        Bytes memory_;
        bool is_full_ = false;
        LineSplitter lines_{{}};
        std::vector<CsvColumn::Row> rows_;
        std::size_t next_row_ = 0;
    };

    ListReader(InputFile& input, const ListForm& form)
        : form_(form), too_long_(form.line_is_too_long()), text_(input, form.longest_line) {}

    // False at the end, or once `is_unwanted` is set.
    bool read(Block& block, const std::atomic<bool>& is_unwanted);

private:
    void look_for_header(LineSplitter& lines);
    ListValue value_in(std::string_view bare) const;

    ListForm form_;
    std::string too_long_;
    BlockReader text_;
    bool may_meet_header_ = !form_.column_names.empty();
    std::unique_ptr<CsvColumn> table_;
};

} // namespace clhsm::cli
