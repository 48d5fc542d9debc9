// What a signer's chain comes to under one state of trust.
#pragma once

#include "clhsm/rsu.h"
#include "clients/rsu/format/times.h"

#include <atomic>

namespace clhsm::rsu {

struct Refusal {
    explicit operator bool() const { return verdict != CLHSM_RSU_UNCHECKED; }

    clhsm_rsu_verdict verdict = CLHSM_RSU_UNCHECKED;
    const char* detail = "";
    Id certificate = 0;
    const char* list = nullptr;
};

// What is cheap to find, and so may be asked of a certificate that nothing has proven yet.
struct Standing {
    Time start = 0; // of the time in which all of its authorities are valid
    Time end = never;
    Refusal refusal;
};

// The rest.
struct Admission {
    const Region* region = nullptr; // its own, or the nearest above
    Time due = never;               // of the first list that its chain depends on
    const char* due_list = nullptr;
    Refusal refusal;
    Refusal without_location; // for a message that has none, by the unit's own place
};

// Holds a value for the one version of trust that all of its callers are working under. A copy starts afresh.
template <class Value>
class Memo {
public:
    Memo() = default;
    Memo(const Memo& /*other*/) {}
    Memo& operator=(const Memo&) = delete;

    template <class Find>
    Value get(std::uint64_t version, const Find& find) {
        std::uint64_t held = version_.load(std::memory_order_acquire);
        if (held == version) return value_;
        const Value found = find();
        if (held != being_written && version_.compare_exchange_strong(held, being_written)) {
            value_ = found;
            version_.store(version, std::memory_order_release);
        }
        return found;
    }

private:
    static constexpr std::uint64_t being_written = UINT64_MAX;

    std::atomic<std::uint64_t> version_{0};
    Value value_;
};

} // namespace clhsm::rsu
