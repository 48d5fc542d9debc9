// A certificate as it is kept once it has been read.
#pragma once

#include "clients/rsu/hashing.h"

#include <atomic>
#include <random>
#include <stdexcept>
#include <unordered_map>

namespace clhsm::rsu {

// A certificate or a key that is not fit for what it was given for.
class Unfit : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// A copy starts afresh.
struct LastHeard {
    LastHeard() = default;
    LastHeard(const LastHeard& /*other*/) {}
    LastHeard& operator=(const LastHeard&) = delete;

    std::atomic<std::uint32_t> seconds{0};
};

struct Signer {
    // An implicit certificate still lacks its curve and key.
    Signer(const Certificate& certificate, const Edits& edits);

    ShortBytes hash;
    ShortBytes key;
    Curve curve;
    bool is_implicit;
    bool is_granted = true;  // its authorities may grant its permissions
    mutable LastHeard heard; // when it last signed a valid message, in the cache's seconds
    Id id;
    // Anyone can turn a signature's s into n - s, which gives a certificate a second id. Either revokes it.
    Id twin_id;
    std::optional<Id> issuer_id;
    Time start;
    Time end;
    std::shared_ptr<const Signer> issuer; // null for an anchor, or where no chain is checked
    Bytes app_permissions;
    Bytes issue_permissions;
};

// Senders can grind their ids, and must not be able to aim them all at one bucket.
struct IdHash {
    std::size_t operator()(Id id) const noexcept { return ((id ^ id >> 32) * factor) >> 24; }
    std::uint64_t factor = std::uint64_t{std::random_device()()} << 32 | std::random_device()() | 1;
};

template <class T>
using ById = std::unordered_map<Id, T, IdHash>;

} // namespace clhsm::rsu
