#pragma once

#include "emulator/replication/history.h"
#include "network/server/accounts.h"
#include "network/trust/group_record.h"

namespace clhsm::server {

using network::Tips;

std::string pack_tips(const Tips& tips);
Tips unpack_tips(std::string_view packed);

// What members hold alike: the partitions and the list of clients. Any number of threads may call it at once.
class Holdings {
public:
    // What this home has, and has had, at one moment or a little later.
    struct Look {
        Tips tips;
        std::string state; // a digest of it all
        std::shared_ptr<const Accounts::List> list;
    };

    Holdings(emulator::Store& store, Accounts& accounts) : store_(store), accounts_(accounts) {}

    // Throws if the store cannot be read.
    Look look();
    // These go by the last look.
    Tips tips();
    bool has_had(const Tips& tips);

    // For a member that has these tips.
    Bytes save(const Tips& theirs);
    // Takes another member's partitions and clients. It leaves out each that would lose a change of its own, and
    // returns the reasons. With `only_newer`, it takes just those whose tips there it has not had.
    std::string take(const v1::StatePiece& whole, const Tips* only_newer = nullptr);

private:
    void take_clients(const std::string& text);

    emulator::Store& store_;
    Accounts& accounts_;

    std::mutex reading_; // taken before mutex_, which is never held while waiting for the store
    std::optional<std::uint64_t> stamp_;

    std::mutex mutex_;
    std::map<CK_SLOT_ID, emulator::History> histories_;
    Look last_{{}, {}, std::make_shared<Accounts::List>()};
};

} // namespace clhsm::server
