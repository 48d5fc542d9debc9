#pragma once

#include "clhsm.pb.h"
#include "emulator/hsm.h"

namespace clhsm::server {

// What portable requests run on: one view of a partition for each role, which all clients share. So a key is expanded
// once, and the engine can gather all clients' calls on it. Any number of threads may call it at once.
class SharedViews {
public:
    struct View {
        std::shared_ptr<emulator::Hsm> hsm; // whose handles are the objects' ids in the store
        std::shared_ptr<emulator::Session> session;
    };

    explicit SharedViews(std::shared_ptr<emulator::Appliance> appliance);

    // For a batch that has no session.
    View without_slot() const { return {without_slot_, nullptr}; }
    // Nothing if the ticket does not hold, or if there is no view yet and the store is busy.
    std::optional<View> find(CK_SLOT_ID slot, const v1::Login& login);
    std::vector<std::shared_ptr<emulator::Hsm>> all();
    // Those that no one has used for minutes, and their keys with them.
    void drop_idle();

private:
    struct Kept {
        std::mutex mutex;
        View view;
        std::uint64_t credentials = 0;      // their version, when these were checked
        std::set<emulator::Digest> tickets; // by their digests, so that finding one shows nothing of the others
        std::atomic<host::Clock::time_point> last_used;
    };

    std::shared_ptr<emulator::Appliance> appliance_;
    std::shared_ptr<emulator::Hsm> without_slot_;
    std::mutex mutex_;
    std::map<std::pair<CK_SLOT_ID, emulator::Role>, std::shared_ptr<Kept>> views_;
};

} // namespace clhsm::server
