// One JSON object on each line of standard error. Nothing that a request carries is given to it but numbers.
#pragma once

#include <initializer_list>
#include <string_view>

namespace clhsm::server {

enum class Level { info, warning, error };
using Fields = std::initializer_list<std::pair<const char*, std::string_view>>;

// A client can cause lines at will, so each level has at most 50 a second, and then a count of the rest.
void log(Level level, const char* event, Fields fields = {}) noexcept;

} // namespace clhsm::server
