#include "emulator/calls/key_use.h"

#include "emulator/objects/dates.h"
#include "emulator/partition/partition.h"
#include "emulator/secrecy/rules.h"
#include "host/core/tally.h"

namespace clhsm::emulator {

namespace {

bool uses_home_network_key(const MechanismRequest& request) {
    if ((request.use != Use::decrypt && request.use != Use::derive) || !request.stored.object) return false;
    const Attributes& key = request.stored.object->attributes();
    return key.number(CKA_CLASS) == CKO_PRIVATE_KEY && key.number(CKA_KEY_TYPE) != CKK_RSA &&
           key.bytes_or_none(CKA_ID).size() == 1;
}

} // namespace

ItemCounts ItemCounts::of(CK_RV code) {
    if (code == CKR_OK) return {.good = 1};
    if (code == CKR_ENCRYPTED_DATA_INVALID) return {.wrong_mac = 1};
    return {.malformed = code != CKR_BUFFER_TOO_SMALL ? 1U : 0U};
}

ItemCounts ItemCounts::of(const host::Batch& batch) {
    const std::size_t good = host::Tally::count(batch, host::Status::ok);
    const std::size_t wrong_mac = good != batch.count ? host::Tally::count(batch, host::Status::bad_mac) : 0;
    return {good, wrong_mac, batch.count - good - wrong_mac};
}

KeyUse::KeyUse(const MechanismRequest& request)
    : partition_(request.partition),
      use_(request.use),
      key_(request.key),
      forbidding_(key_ ? duties_that_forbid(request) : 0),
      home_network_(uses_home_network_key(request) ? request.stored : StoredKey()),
      limited_(request.stored.object && is_counted(request.stored.object->attributes()) ? request.stored : StoredKey()),
      is_trial_(request.workload.is_trial) {}

void KeyUse::end_with_key(CK_OBJECT_HANDLE handle) {
    if (partition_.objects().original_of(handle) != 0) ends_with_ = handle;
}

void KeyUse::require_still_allowed() const {
    if (ends_with_ != CK_INVALID_HANDLE) {
        const StoredKey now = partition_.objects().find_key(ends_with_).second;
        if (!now.object) throw Error(CKR_KEY_HANDLE_INVALID, "the operation's key has been destroyed");
        require_not_suspended(now.object->attributes());
    }
    if (forbidding_ != 0) require_none_of(forbidding_, partition_, *key_);
}

// A server's session copy of a token key pays from both limits.
void KeyUse::pay(std::size_t items) const {
    if (is_paid_ || items == 0 || !key_) return;
    if (limited_.object)
        partition_.meter().allowances().spend(partition_.view().store(), partition_.slot(), limited_, items);
    if (!key_->uses) return;
    for (std::uint64_t before = *key_->uses;;) {
        if (const std::uint64_t left = uses_left(key_->attributes(), before); left < items) throw_used_up(left, items);
        if (key_->uses->compare_exchange_weak(before, before + items)) return;
    }
}

void KeyUse::pay_once() {
    pay(1);
    is_paid_ = true;
}

void KeyUse::release(const Reservation& reservation) const {
    if (is_paid_ || !key_) return;
    if (limited_.object) partition_.meter().allowances().refund(limited_, reservation.items);
    if (key_->uses) *key_->uses -= reservation.items;
}

KeyUse::Reservation KeyUse::reserve(std::size_t items, std::optional<host::Curve> paced_as) const {
    pay(items);
    return {items, paced_as ? partition_.meter().book(*paced_as, items) : host::Clock::time_point()};
}

// Under a pace it is the appliance that is overloaded, however soon the work itself is done.
KeyUse::Reservation KeyUse::reserve_ahead(std::size_t items, std::optional<host::Curve> paced_as) const {
    require(!paced_as || partition_.meter().backlog() < std::chrono::seconds(1), CKR_CLHSM_BUSY,
            "the partition's pace is more than a second behind");
    return reserve(items, paced_as);
}

void KeyUse::count(UseResult result, std::size_t items) const {
    if (items == 0 || !home_network_.object) return;
    const Attributes& key = home_network_.object->attributes();
    partition_.meter().count({home_network_.id, to_bytes(key.bytes(CKA_OUID)), key.bytes(CKA_ID).front(), result, 0,
                              items, static_cast<std::uint64_t>(std::time(nullptr))});
}

void KeyUse::commit(const Reservation& reservation, const ItemCounts& counts) const {
    if (counts.good != 0) partition_.meter().count(flag_of(use_), std::min(counts.good, reservation.items));
    count(UseResult::good, counts.good);
    count(UseResult::wrong_mac, is_trial_ ? 0 : counts.wrong_mac);
    count(UseResult::malformed, counts.malformed);
    partition_.save_counts_if_due();
}

void KeyUse::count_refusal(std::size_t items) const { count(UseResult::refused, is_trial_ ? 0 : items); }

} // namespace clhsm::emulator
