// Catch2 in version 2 or 3.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "support/text.h"

#include <iostream>

// Version 2 cannot skip. CTest finds this word in the output, and ./run prints its line.
#define REPORT_SKIP(reason) (std::cout << "SKIPPED: " << (reason) << '\n')
#define SKIP_TEST(reason) \
    do { \
        REPORT_SKIP(reason); \
        return; \
    } while (false)

namespace clhsm::test {

#ifdef CLHSM_CHECKING
constexpr bool is_checking_build = true;
#else
constexpr bool is_checking_build = false;
#endif

// The message of what `action` throws, or nothing.
template <class Action>
std::string thrown_by(const Action& action) {
    try {
        action();
    } catch (const std::exception& error) {
        return error.what();
    }
    return {};
}

// Returns `part` if the text holds it and otherwise the text, so that a failed comparison shows both.
inline std::string find_in(const std::string& text, const std::string& part) {
    return text.find(part) == std::string::npos ? text : part;
}

} // namespace clhsm::test

#define CHECK_HAS(text, part) CHECK(clhsm::test::find_in(text, part) == std::string(part))
