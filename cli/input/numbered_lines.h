#pragma once

#include "cli/input/block_reader.h"

#include <utility>

namespace clhsm::cli {

// A file's lines one at a time, for a command that names a bad one by its number.
class NumberedLines {
public:
    static constexpr std::size_t longest = 65536;

    explicit NumberedLines(InputFile& input) : input_(input), blocks_(input, longest) {}

    // Nothing at the end. Valid until the next call. Throws if a line is too long.
    std::optional<std::string_view> next() {
        while (lines_.is_done()) {
            std::string_view block = blocks_.next(memory_, never_);
            if (block.empty()) return std::nullopt;
            const bool ends_last_line = std::exchange(has_ended_in_return_, block.ends_with('\r')) && block[0] == '\n';
            lines_ = LineSplitter(block.substr(ends_last_line ? 1 : 0));
        }
        number_++;
        const std::string_view line = lines_.next();
        if (line.size() > longest) refuse("it is too long: the limit is 65,536 bytes");
        return line;
    }

    std::size_t number() const { return number_; }

    [[noreturn]] void refuse(const std::string& reason) const {
        throw std::runtime_error(input_.name() + ", line " + std::to_string(number_) + ": " + reason);
    }

private:
    InputFile& input_;
    BlockReader blocks_;
    Bytes memory_;
    LineSplitter lines_{{}};
    const std::atomic<bool> never_{false};
    std::size_t number_ = 0;
    bool has_ended_in_return_ = false;
};

} // namespace clhsm::cli
