#include "cli/input/block_reader.h"

#include "support/text.h"

namespace clhsm::cli {
namespace {

constexpr std::string_view line_ends = "\r\n";

constexpr std::size_t piece_size = std::size_t{1} << 20;

void make_room(Bytes& memory, std::size_t size) { memory.resize(std::max(memory.size(), size)); }

} // namespace

// Returns where the new text ends. One thread reads at a time, so UTF-8 goes straight to its place.
std::size_t BlockReader::read_text(Bytes& memory, std::size_t at) {
    if (decoder_.is_plain()) {
        make_room(memory, at + piece_size);
        const std::size_t size = input_.read_into(ByteSpan(memory).subspan(at, piece_size));
        has_ended_ = size == 0;
        return at + size;
    }
    const ByteView piece = input_.read_some();
    has_ended_ = piece.empty();
    Secret text;
    decoder_.decode(piece, text);
    if (decoder_.is_plain()) require_text(text);
    make_room(memory, at + text.size());
    std::copy(text.begin(), text.end(), memory.data() + at);
    return at + text.size();
}

// Adds whole lines at `at`, and returns where they end.
std::size_t BlockReader::read_lines(Bytes& memory, std::size_t at) {
    make_room(memory, at + unfinished_line_.size());
    std::copy(unfinished_line_.begin(), unfinished_line_.end(), memory.data() + at);
    const std::size_t end = read_text(memory, at + unfinished_line_.size());
    unfinished_line_.clear();
    const ByteSpan fresh = ByteSpan(memory).subspan(at, end - at);
    if (is_skipping_) {
        const std::size_t rest_of_line = text_of(fresh).find_first_of(line_ends);
        is_skipping_ = rest_of_line == std::string_view::npos;
        if (is_skipping_) return at;
        std::fill_n(fresh.begin(), rest_of_line, '\n');
    }
    if (has_ended_) return end;

    const std::size_t whole = text_of(fresh).find_last_of(line_ends) + 1;
    is_skipping_ = fresh.size() - whole > longest_line_;
    if (!is_skipping_) append(unfinished_line_, fresh.subspan(whole));
    return at + whole + (is_skipping_ ? longest_line_ + 1 : 0);
}

std::string_view BlockReader::next(Bytes& memory, const std::atomic<bool>& is_unwanted) {
    std::size_t size = 0;
    while (!has_ended_ && !is_unwanted && size < block_size && !(is_skipping_ && size != 0)) {
        if (input_.is_ready(size == 0)) {
            size = read_lines(memory, size);
        } else if (size != 0) {
            break;
        }
    }
    return text_of(memory).substr(0, is_unwanted ? 0 : size);
}

std::string_view LineSplitter::next() {
    if (up_to_line_feed_.empty()) up_to_line_feed_ = take_until(rest_, '\n');
    return take_until(up_to_line_feed_, '\r');
}

} // namespace clhsm::cli
