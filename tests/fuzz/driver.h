// What driver.cpp needs of a program of fuzzers: PROGRAM --parser=NAME [LIBFUZZER-OPTION...]
#pragma once

#include "support/text.h"

#include <functional>
#include <map>

namespace clhsm::fuzz {

struct Parser {
    std::vector<std::string> examples;
    std::function<void(ByteView)> check;
};

std::map<std::string, Parser> parsers();

void insist(bool condition, std::string_view property);

} // namespace clhsm::fuzz
