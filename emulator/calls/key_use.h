#pragma once

#include "emulator/mechanisms/mechanism.h"
#include "emulator/secrecy/duties.h"

#include <thread>

namespace clhsm::emulator {

// What became of some items. Those that were not run at all are in none of these.
struct ItemCounts {
    std::size_t good = 0;
    std::size_t wrong_mac = 0;
    std::size_t malformed = 0;

    static ItemCounts of(CK_RV code);
    // Once it has run.
    static ItemCounts of(const host::Batch& batch);
};

// One key at one use. Every single call, batch and making of a key goes through it in three steps: it reserves its
// items, runs them, and commits what became of them.
class KeyUse {
public:
    struct Reservation {
        std::size_t items = 0;
        host::Clock::time_point due{}; // under the partition's pace, no result may be given sooner
    };

    explicit KeyUse(const MechanismRequest& request);
    // For work that has no key of the partition's.
    KeyUse(Partition& partition, Use use) : partition_(partition), use_(use) {}

    // For an operation that outlasts its request. On a server it then ends with a token key that is destroyed or
    // suspended.
    void end_with_key(CK_OBJECT_HANDLE handle);
    // Throws if the key has since ended, or has got a duty that forbids this use.
    void require_still_allowed() const;

    // For an operation, which is one use however many calls it takes. Call it before the first of them does any work.
    void pay_once();

    // `paced_as` is the curve of items that are SUCIs. These take the items from the key's limit, if it has one.
    Reservation reserve(std::size_t items, std::optional<host::Curve> paced_as = {}) const;
    // For work that no caller waits for. Throws CKR_CLHSM_BUSY if the pace is far behind.
    Reservation reserve_ahead(std::size_t items, std::optional<host::Curve> paced_as) const;
    // In place of running and committing them.
    void release(const Reservation& reservation) const;
    void commit(const Reservation& reservation, const ItemCounts& counts) const;
    // For items that the key's attributes have kept from it.
    void count_refusal(std::size_t items) const;

    // The three steps on the caller's thread. `work` returns its ItemCounts.
    template <class Work>
    void run(std::size_t items, std::optional<host::Curve> paced_as, const Work& work) const {
        const Reservation reservation = reserve(items, paced_as);
        commit(reservation, work());
        if (reservation.due != host::Clock::time_point()) std::this_thread::sleep_until(reservation.due);
    }

    // For one item, which is good unless `work` throws. Returns what that returns.
    template <class Work>
    auto run_once(const Work& work) const {
        const Reservation reservation = reserve(1);
        auto result = work();
        commit(reservation, {1});
        return result;
    }

private:
    void pay(std::size_t items) const;
    void count(UseResult result, std::size_t items) const;

    Partition& partition_;
    Use use_;
    ObjectPointer key_; // null too where a batch's items name their own
    Duties forbidding_ = 0;
    CK_OBJECT_HANDLE ends_with_ = CK_INVALID_HANDLE;
    StoredKey home_network_; // if it is a home-network key
    StoredKey limited_;      // if it is a token key with a ledger
    bool is_paid_ = false;
    bool is_trial_ = false;
};

} // namespace clhsm::emulator
