// `clhsm-bench report`: which measurements it makes, and where it puts them.
#pragma once

#include <filesystem>
#include <vector>

namespace clhsm::bench {

struct Survey {
    std::vector<std::string> workloads; // all, if there is none
    std::filesystem::path folder;
    std::string other_module;
    std::string partition; // of that module
    std::size_t count = 0; // these two are chosen to suit the machine, if they are zero
    std::size_t runs = 0;
    std::size_t most_threads = 256;
};

// If a measurement of clhsm's fails, it writes those before it and throws. One that another module fails is only
// listed.
void write_comparison(const Survey& survey);

} // namespace clhsm::bench
