#include "emulator/partition/shared_objects.h"

#include "emulator/objects/rules.h"
#include "emulator/secrecy/duties.h"

#include <set>

namespace clhsm::emulator {
namespace {

constexpr std::size_t remembered_changes = 4096;

} // namespace

SharedObjects::SharedObjects(const Login& login)
    : login_{login.slot, login.serial, login.role, login.partition_key}, replica_(login_) {}

// The key is compared too: a forged record can give anyone a login under this serial number, but not this key.
bool SharedObjects::is_shown_by(const Login& login) const {
    return login.slot == login_.slot && login.serial == login_.serial &&
           uses_keys(login.role) == uses_keys(login_.role) &&
           host::same_secrets(login.partition_key, login_.partition_key);
}

void SharedObjects::take(Replica::Update update) {
    const auto note = [&](std::uint64_t id) {
        position_++;
        latest_changes_.push_back(id);
        if (latest_changes_.size() > remembered_changes) latest_changes_.pop_front();
    };
    if (update.is_whole) objects_.clear();
    for (const std::uint64_t id : update.removed) {
        objects_.erase(id);
        note(id);
    }
    for (auto& [id, object] : update.objects) {
        // The security officer holds the key only to seal with it.
        const bool is_shown_whole = uses_keys(login_.role) || is_duty_record(object);
        if (is_shown_whole || !object.flag(CKA_PRIVATE)) {
            objects_[id] = std::make_shared<Attributes>(is_shown_whole ? std::move(object) : without_secrets(object));
        } else {
            objects_.erase(id);
        }
        note(id);
    }
    if (!update.is_whole) return;
    position_++;
    latest_changes_.clear();
}

SharedObjects::Update SharedObjects::catch_up(Store::Transaction& transaction, const PartitionRecord& record,
                                              Position& position) {
    const std::lock_guard lock(mutex_);
    Replica::Update news = replica_.catch_up(transaction, record);
    try {
        take(std::move(news));
    } catch (...) { // the replica would not give those changes again
        replica_.start_afresh();
        throw;
    }

    Update update;
    update.is_whole = !position || position_ - *position > latest_changes_.size();
    if (update.is_whole) {
        update.objects.assign(objects_.begin(), objects_.end());
    } else {
        const auto missed = static_cast<std::ptrdiff_t>(position_ - *position);
        for (const std::uint64_t id : std::set<std::uint64_t>(latest_changes_.end() - missed, latest_changes_.end())) {
            if (const auto found = objects_.find(id); found != objects_.end()) {
                update.objects.emplace_back(*found);
            } else {
                update.removed.push_back(id);
            }
        }
    }
    position = position_;
    return update;
}

} // namespace clhsm::emulator
