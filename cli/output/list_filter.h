// Commands that read a list: one line out for each non-blank line in, in order, in constant memory.
#pragma once

#include "cli/input/list_reader.h"

#include <functional>

namespace clhsm::cli {

using Reply = std::function<void(bool is_refusal, std::string_view text)>;
// Replies once for each value, in order. An empty value stands for a line that is refused already.
using Transform = std::function<void(std::span<const std::string_view> values, const Reply& reply)>;

struct ListRules {
    bool needs_order = false;        // an answer depends on the lines before, so one transform gets them all
    bool words_own_refusals = false; // else they get "error: ", and a line that is refused already gets its reason
    ListForm form{};
};

// Writes to standard output, and shows progress if standard error is a terminal. Returns how many lines it refused.
// A long list is shared among threads, each of which makes a transform of its own.
std::size_t filter_list(InputFile& input, const std::function<Transform()>& make_transform, ListRules rules = {});

// Throws if standard output cannot take it.
void print(std::string_view text);

} // namespace clhsm::cli
