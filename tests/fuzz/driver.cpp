#include "tests/fuzz/driver.h"

#include <iostream>

void clhsm::fuzz::insist(bool condition, std::string_view property) {
    if (condition) return;
    std::cout << "not true: " << property << '\n' << std::flush;
    std::abort();
}

namespace {

const clhsm::fuzz::Parser* chosen = nullptr;

} // namespace

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    static const auto all = clhsm::fuzz::parsers();
    for (const auto& [name, parser] : all) {
        if (std::count(*arguments, *arguments + *count, "--parser=" + name) != 0) chosen = &parser;
    }
    clhsm::fuzz::insist(chosen != nullptr, "--parser names a parser");
    chosen->check({}); // whatever it loads must be there before the fuzzer looks for counters
    return 0;
}

// Now and then it starts from an example, so no folder of seeds is needed.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
    const std::string& example = chosen->examples[seed / 16 % chosen->examples.size()];
    if (seed % 16 != 0 || example.size() > room) return LLVMFuzzerMutate(data, size, room);
    std::copy(example.begin(), example.end(), data);
    return example.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen->check({data, size});
    return 0;
}
