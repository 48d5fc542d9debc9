// Commands that read a list: one line out for each non-blank line in, in order, in constant memory.
#pragma once

#include "cli/input.h"
#include "clients/suci/concealment.h"

#include <functional>

namespace clhsm::cli {

constexpr std::size_t max_line_size = 16384;

using Transform = std::function<std::vector<client::Answer>(std::span<const std::string_view>)>;

// Writes to standard output, and shows progress if standard error is a terminal. Returns how many lines it refused.
std::size_t filter_list(InputFile& input, const Transform& transform);

// Throws if standard output cannot take it.
void print(std::string_view text);

} // namespace clhsm::cli
