// Finding and recording the duties of a partition's keys.
#include "emulator/audit/log.h"
#include "emulator/objects/rules.h"
#include "emulator/partition/partition.h"
#include "emulator/store/change.h"
#include "host/core/settings.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

constexpr std::chrono::milliseconds time_between_looks{1};
constexpr std::chrono::seconds time_between_tries{10};

} // namespace

// A caller could keep the store busy, so this waits where a glance would give up. A server's clients can bind a duty
// only through this process, so there it waits only just after one has.
Duties Partition::duties_of(const Object& key, bool is_in_a_hurry) {
    if (!is_in_a_hurry || host::Clock::now() >= next_look_.load()) {
        if (store_.is_served() && store_.own_duties == seen_duties_) {
            glance_at_store();
        } else if (store_.stamp() != seen_stamp_ || store_.own_duties != seen_duties_) {
            const std::lock_guard lock(mutex_);
            catch_up();
        }
        if (is_in_a_hurry) next_look_ = host::Clock::now() + time_between_looks;
    }
    const Attributes& attributes = key.attributes();
    const Duties born = attributes.flag(CKA_CLHSM_WRAP_ONLY) ? Duty::wrapping : 0U;
    if (key_policy_ == KeyPolicy::open) return born;
    const std::shared_lock lock(table_mutex_);
    return born | (attributes.flag(CKA_TRUSTED) ? Duty::wrapping : 0U) | duties_.of(key) % DutyRegister::has_twin;
}

void Partition::bind(const Object& key, Duties duties) {
    if (key_policy_ == KeyPolicy::open && key_policy() == KeyPolicy::open) return;
    const Attributes& attributes = key.attributes();
    // Handshakes' private keys are too many to write down, and end with their process.
    if (attributes.flag(CKA_TOKEN) || attributes.number(CKA_CLASS) != CKO_PRIVATE_KEY) duties |= DutyRegister::has_twin;
    const auto known = [&] {
        const std::shared_lock lock(table_mutex_);
        return duties_.of(key);
    };
    Duties now = known();
    if ((now & duties) != duties) {
        const Digest identity = identity_of(attributes);
        const std::lock_guard lock(table_mutex_);
        if (duties_.is_untidy()) tidy_notes();
        duties_.note(identity, duties);
        now = duties_.of(key);
        if ((duties & Duty::deriving_by_cipher) != 0) rings_.forget_all();
    } else if ((now & DutyRegister::is_unsaved) == 0 || host::Clock::now() < next_try_.load()) {
        return;
    }
    if ((now & DutyRegister::is_unsaved) == 0) return;
    const std::lock_guard lock(mutex_);
    store_duties(attributes, now % DutyRegister::has_twin);
}

void Partition::tidy_notes() {
    std::vector<Digest> identities;
    objects_.each([&](const Attributes& object) {
        if (object.number(CKA_CLASS) == CKO_PRIVATE_KEY) identities.push_back(identity_of(object));
    });
    duties_.keep_notes_on(identities);
}

// A key goes on working where the store cannot be written. That shows no one more than they could see before.
void Partition::store_duties(const Attributes& key, Duties duties) {
    const Digest identity = identity_of(key);
    const auto is_stored = [&] {
        const std::shared_lock lock(table_mutex_);
        return (duties_.stored(identity) & duties) == duties;
    };
    try {
        require(uses_keys(login_.role), CKR_USER_NOT_LOGGED_IN, "a key's duty is stored only under a login");
        catch_up();
        if (!is_stored()) change_store([&](Change& change) { change.add_duties(key, duties); });
    } catch (const Error& error) {
        if (error.code() == CKR_CLHSM_BUSY) throw; // or a client could skip the record by keeping the store busy
        host::log_if_enabled(error.what());
        next_try_ = host::Clock::now() + time_between_tries;
    }
}

// Keys have been wrapped with no such record by an earlier release, or while the partition was open.
void Partition::bind_earlier_wrappers() {
    if (!uses_keys(login_.role) || key_policy_ == KeyPolicy::open) return;
    std::map<std::string, std::set<std::string>> wrapped_under;
    Store::Transaction(store_, Store::Access::read).each_event(slot_, "key-wrapped", [&](const AuditEntry& entry) {
        if (value_in(entry, "readable").empty())
            wrapped_under[std::string(value_in(entry, "under"))].emplace(value_in(entry, "ouid"));
    });
    if (wrapped_under.empty()) return;

    std::set<std::string> readable;
    std::vector<Attributes> wrappers;
    {
        const std::shared_lock lock(table_mutex_);
        objects_.each([&](const Attributes& object) {
            const std::string ouid = to_hex(object.bytes(CKA_OUID));
            if (is_readable(object)) readable.insert(ouid);
            if (wrapped_under.contains(ouid) && !object.flag(CKA_CLHSM_WRAP_ONLY)) wrappers.push_back(object);
        });
    }
    for (const Attributes& wrapper : wrappers) {
        if (std::ranges::includes(readable, wrapped_under.at(to_hex(wrapper.bytes(CKA_OUID))))) continue;
        {
            const std::lock_guard lock(table_mutex_);
            duties_.note(identity_of(wrapper), Duty::wrapping | DutyRegister::has_twin);
        }
        store_duties(wrapper, Duty::wrapping);
    }
}

} // namespace clhsm::emulator
