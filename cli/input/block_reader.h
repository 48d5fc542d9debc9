// A stream of text in blocks of whole lines, however long the stream or its lines.
#pragma once

#include "cli/input/input.h"

#include <atomic>

namespace clhsm::cli {

class BlockReader {
public:
    // Enough SUCIs to fill a GPU twice, and a quarter of a second's work without one.
    static constexpr std::size_t block_size = std::size_t{4} << 20;

    BlockReader(InputFile& input, std::size_t longest_line) : input_(input), longest_line_(longest_line) {}

    // The block lies in `memory`, which grows as needed. It is shorter if the writer pauses, since that may be waiting
    // for an answer. A line past the limit is cut, still past it, and given before its end has come.
    // Empty at the end, or once `is_unwanted` is set.
    std::string_view next(Bytes& memory, const std::atomic<bool>& is_unwanted);

private:
    std::size_t read_text(Bytes& memory, std::size_t at);
    std::size_t read_lines(Bytes& memory, std::size_t at);

    InputFile& input_;
    std::size_t longest_line_;
    TextDecoder decoder_;
    Bytes unfinished_line_;
    bool is_skipping_ = false;
    bool has_ended_ = false;
};

// A line ends with a line feed or a carriage return. Some of those that it gives are empty.
class LineSplitter {
public:
    explicit LineSplitter(std::string_view text) : rest_(text) {}

    bool is_done() const { return rest_.empty() && up_to_line_feed_.empty(); }
    std::string_view next();

private:
    std::string_view rest_;
    std::string_view up_to_line_feed_;
};

} // namespace clhsm::cli
