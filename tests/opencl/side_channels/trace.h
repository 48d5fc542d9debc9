// Steps through code one instruction at a time, on the processor itself, and sums up all that its time could show.
#pragma once

#include <cstdint>
#include <functional>

namespace clhsm::test {

struct Trace {
    std::uint64_t instructions = 0;
    // Of every instruction's place, every address, the mask of every masked access, and every division's operands.
    std::uint64_t digest = 0;
    bool has_gather = false; // whose addresses are not followed

    bool operator==(const Trace&) const = default;
};

// Traces `run` in two copies of this process, which first call `prepare` with false and with true.
std::pair<Trace, Trace> trace_both(const std::function<void(bool)>& prepare, const std::function<void()>& run);

} // namespace clhsm::test
