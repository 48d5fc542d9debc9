#pragma once

#include <string_view>

namespace clhsm::cli {

// What one line or row of a list gives: its text, or else why it has none.
struct ListValue {
    std::string_view text;
    const char* fault = nullptr;
};

} // namespace clhsm::cli
