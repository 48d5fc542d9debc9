#include "cli/block_reader.h"

#include "support/text.h"

namespace clhsm::cli {
namespace {

constexpr std::string_view line_ends = "\r\n";

} // namespace

// Afterwards the block has whole lines only.
void BlockReader::read_more(Secret& block) {
    const std::size_t start = block.size();
    const ByteView piece = input_.read_some();
    has_ended_ = piece.empty();
    append(block, unfinished_line_);
    decoder_.decode(piece, block);
    if (is_skipping_) {
        const std::size_t end = text_of(block).find_first_of(line_ends, start);
        is_skipping_ = end == std::string_view::npos;
        block.erase(block.begin() + static_cast<std::ptrdiff_t>(start),
                    is_skipping_ ? block.end() : block.begin() + static_cast<std::ptrdiff_t>(end));
    }
    unfinished_line_.clear();
    if (has_ended_) return;

    const std::size_t whole = text_of(block).find_last_of(line_ends) + 1;
    if (block.size() - whole > max_line_size) {
        block.resize(whole + max_line_size + 1);
        block.push_back('\n');
        is_skipping_ = true;
    } else {
        append(unfinished_line_, ByteView(block).subspan(whole));
        block.resize(whole);
    }
}

bool BlockReader::next(Secret& block, const std::atomic<bool>& is_unwanted) {
    block.clear();
    while (!has_ended_ && !is_unwanted && block.size() < block_size) {
        if (!input_.is_ready()) {
            if (block.empty()) continue;
            break;
        }
        read_more(block);
        if (is_skipping_ && !block.empty()) break;
    }
    return !block.empty() && !is_unwanted;
}

std::string_view LineSplitter::next() {
    if (up_to_line_feed_.empty()) up_to_line_feed_ = take_until(rest_, '\n');
    return take_until(up_to_line_feed_, '\r');
}

} // namespace clhsm::cli
