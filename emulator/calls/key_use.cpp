#include "emulator/calls/key_use.h"

#include "emulator/partition/partition.h"
#include "emulator/secrecy/rules.h"

namespace clhsm::emulator {

KeyUse::KeyUse(const MechanismRequest& request)
    : partition_(request.partition),
      use_(request.use),
      key_(request.key),
      forbidding_(key_ ? duties_that_forbid(request) : 0) {}

void KeyUse::end_with_key(CK_OBJECT_HANDLE handle) {
    if (partition_.objects().original_of(handle) != 0) ends_with_ = handle;
}

void KeyUse::require_still_allowed() const {
    require(ends_with_ == CK_INVALID_HANDLE || partition_.objects().find(ends_with_), CKR_KEY_HANDLE_INVALID,
            "the operation's key has been destroyed");
    if (forbidding_ != 0) require_none_of(forbidding_, partition_, *key_);
}

KeyUse::Reservation KeyUse::reserve(std::size_t items, std::optional<host::Curve> paced_as) const {
    return {items, paced_as ? partition_.meter().book(*paced_as, items) : host::Clock::time_point()};
}

// Under a pace it is the appliance that is overloaded, however soon the work itself is done.
KeyUse::Reservation KeyUse::reserve_ahead(std::size_t items, std::optional<host::Curve> paced_as) const {
    require(!paced_as || partition_.meter().backlog() < std::chrono::seconds(1), CKR_CLHSM_BUSY,
            "the partition's pace is more than a second behind");
    return reserve(items, paced_as);
}

void KeyUse::commit(const Reservation& reservation, std::size_t good) const {
    if (good != 0) partition_.count(flag_of(use_), std::min(good, reservation.items));
}

} // namespace clhsm::emulator
