// Commands that read a list: one line out for each non-blank line in, in order, in constant memory.
#pragma once

#include "cli/input.h"

#include <functional>

namespace clhsm::cli {

using Reply = std::function<void(bool is_refusal, std::string_view text)>;
// Replies once for each value, in order.
using Transform = std::function<void(std::span<const std::string_view> values, const Reply& reply)>;

// Writes to standard output, and shows progress if standard error is a terminal. Returns how many lines it refused.
// A long list is shared among threads, each of which makes a transform of its own.
std::size_t filter_list(InputFile& input, const std::function<Transform()>& make_transform);

// Throws if standard output cannot take it.
void print(std::string_view text);

} // namespace clhsm::cli
