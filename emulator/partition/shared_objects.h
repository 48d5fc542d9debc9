#pragma once

#include "emulator/store/replica.h"

#include <deque>
#include <map>
#include <mutex>

namespace clhsm::emulator {

// A partition's stored objects, read and checked once for all applications whose logins show the same ones. Its keys
// stay in memory until the last of those logins has ended. Any number of threads may call it at once.
class SharedObjects {
public:
    using Pointer = std::shared_ptr<const Attributes>;
    // How far one application has followed. It starts empty.
    using Position = std::optional<std::uint64_t>;

    struct Update {
        bool is_whole = false;                                  // `objects` is all that there is
        std::vector<std::pair<std::uint64_t, Pointer>> objects; // in the order of their ids
        std::vector<std::uint64_t> removed;
    };

    explicit SharedObjects(const Login& login);

    bool is_shown_by(const Login& login) const;
    // Reads what is new in the store. Returns all that has changed since `position`, and moves that on. Throws if the
    // store is damaged.
    Update catch_up(Store::Transaction& transaction, const PartitionRecord& record, Position& position);

private:
    void take(Replica::Update update);

    const Login login_;
    std::mutex mutex_;
    Replica replica_;
    std::map<std::uint64_t, Pointer> objects_;
    std::deque<std::uint64_t> latest_changes_; // ids; whoever is further behind gets the whole
    std::uint64_t position_ = 0;
};

} // namespace clhsm::emulator
