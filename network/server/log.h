// One JSON object on each line of standard error. Nothing that a request carries is given to it but numbers.
#pragma once

#include <initializer_list>
#include <string_view>

namespace clhsm::server {

enum class Level { info, warning, error };
using Fields = std::initializer_list<std::pair<const char*, std::string_view>>;

// It never waits for the reader. A client can cause lines at will, so each level has at most 50 a second. Those past
// that are left out, as are those for which the reader has no room, and the level's next line counts them.
void log(Level level, const char* event, Fields fields = {}) noexcept;

std::size_t log_lines_left_out();
// Whether a line has waited for the reader for over a second.
bool is_log_stuck();
// Waits for the reader, but not for long.
void flush_log();

} // namespace clhsm::server
