#pragma once

#include "support/bytes.h"

#include <array>
#include <optional>
#include <stdexcept>

namespace clhsm::cli {

// Gives a function of a client library its room for a reason, and throws that. Their status for success is zero.
// Returns whatever they then wrote.
template <class Function, class... Arguments>
std::string call_library(Function function, Arguments... arguments) {
    std::array<char, 1024> reason{};
    if (function(arguments..., reason.data(), reason.size()) != 0) throw std::runtime_error(reason.data());
    return reason.data();
}

// As those functions take it: null only if there is none.
inline const char* pin_pointer(const std::optional<Secret>& pin) {
    return !pin ? nullptr : pin->empty() ? "" : text_of(*pin).data();
}

} // namespace clhsm::cli
