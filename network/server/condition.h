// Whether a server is in the rotation, and why not. docs/reference/clhsmd.md explains each state.
#pragma once

#include <array>
#include <string>

namespace clhsm::server {

enum class State {
    serving,
    // In these it refuses every request.
    starting,
    cut_off,
    superseded,
    behind,
    diverged,
    revoked,
    draining,
    // In these it answers what it still can.
    store_locked,
    store_damaged,
    empty,
};

constexpr std::array state_names{"serving", "starting", "cut-off",      "superseded",    "behind", "diverged",
                                 "revoked", "draining", "store-locked", "store-damaged", "empty"};

struct Condition {
    State state = State::serving;
    std::string reason{};

    bool is_serving() const { return state == State::serving; }
    const char* name() const { return state_names.at(static_cast<std::size_t>(state)); }
};

} // namespace clhsm::server
