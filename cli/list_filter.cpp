#include "cli/list_filter.h"

#include "cli/progress.h"
#include "clients/token/columns.h"

#include <cstdio>
#include <system_error>

namespace clhsm::cli {
namespace {

// Enough to fill a GPU, and a second or two of work without one.
constexpr std::size_t block_lines = 65536;
constexpr std::size_t block_bytes = std::size_t{16} << 20;

// Lines that have been read and not yet answered.
class Block {
public:
    // Takes a stream's text, in pieces that may end anywhere.
    void add_text(std::string_view text) {
        while (!text.empty()) {
            const auto* end = std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
            const auto size = static_cast<std::size_t>(end - text.begin());
            if (line_.size() <= max_line_size) line_ += text.substr(0, std::min(size, max_line_size + 1));
            if (size == text.size()) return;
            end_line();
            text.remove_prefix(size + 1);
        }
    }

    void end_line() {
        const bool is_too_long = line_.size() > max_line_size;
        const std::string_view value = is_too_long ? std::string_view() : bare_value(line_);
        if (is_too_long || !value.empty()) lines_.add(bytes_of(value)); // so an empty one stands for a long one
        bytes_ += value.size();
        line_.clear();
    }

    bool is_empty() const { return lines_.count() == 0; }
    bool is_full() const { return lines_.count() >= block_lines || bytes_ >= block_bytes; }

    std::vector<client::Answer> answer(const Transform& transform) {
        std::vector<std::string_view> values(lines_.count());
        for (std::size_t line = 0; line < values.size(); line++) values[line] = text_of(lines_.at(line));
        std::vector<client::Answer> answers = transform(values);
        for (std::size_t line = 0; line < values.size(); line++) {
            if (values[line].empty()) answers[line] = {true, "the line is too long: the limit is 16,384 bytes"};
        }
        lines_ = {};
        bytes_ = 0;
        return answers;
    }

private:
    client::PackedColumn lines_;
    std::size_t bytes_ = 0;
    std::string line_;
};

} // namespace

void print(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

std::size_t filter_list(InputFile& input, const Transform& transform) {
    TextDecoder decoder;
    Block block;
    Progress progress(input.is_terminal());
    progress.show(0, input.fraction_read());
    Secret text;
    std::size_t done = 0;
    std::size_t refused = 0;
    for (bool is_end = false; !is_end;) {
        const ByteView piece = input.read_some();
        is_end = piece.empty();
        text.clear();
        decoder.decode(piece, text);
        block.add_text(text_of(text));
        if (is_end) block.end_line();
        // A program that writes one line and waits must get its answer.
        if (block.is_empty() || (!is_end && !block.is_full() && input.is_ready())) continue;

        std::string output;
        for (const client::Answer& answer : block.answer(transform)) {
            output.append(answer.is_refusal ? "error: " : "").append(answer.text).append("\n");
            refused += answer.is_refusal ? 1 : 0;
            done++;
        }
        progress.hide();
        print(output);
        progress.show(done, input.fraction_read());
    }
    progress.finish();
    return refused;
}

} // namespace clhsm::cli
