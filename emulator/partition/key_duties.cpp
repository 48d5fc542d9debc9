#include "emulator/partition/key_duties.h"

#include "emulator/audit/log.h"
#include "emulator/objects/rules.h"
#include "emulator/store/change.h"
#include "host/core/settings.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

constexpr std::chrono::milliseconds time_between_looks{1};
constexpr std::chrono::seconds time_between_tries{10};

void tidy_notes(PartitionView::State& state) {
    std::vector<Digest> identities;
    state.objects.each([&](const Attributes& object) {
        if (object.number(CKA_CLASS) == CKO_PRIVATE_KEY) identities.push_back(identity_of(object));
    });
    state.duties.keep_notes_on(identities);
}

} // namespace

// A caller could keep the store busy, so this waits where a glance would give up. A server's clients can bind a duty
// only through this process, so there it waits only just after one has.
Duties KeyDuties::of(const Object& key, bool is_in_a_hurry) {
    if (!is_in_a_hurry || host::Clock::now() >= next_look_.load()) {
        if (view_.store().is_served() && view_.has_seen_own_duties()) {
            view_.glance();
        } else if (!view_.is_fresh() || !view_.has_seen_own_duties()) {
            view_.catch_up(view_.take_turn());
        }
        if (is_in_a_hurry) next_look_ = host::Clock::now() + time_between_looks;
    }
    const Attributes& attributes = key.attributes();
    const Duties born = attributes.flag(CKA_CLHSM_WRAP_ONLY) ? Duty::wrapping : 0U;
    if (view_.known_policy() == KeyPolicy::open) return born;
    return born | (attributes.flag(CKA_TRUSTED) ? Duty::wrapping : 0U) |
           view_.read()->duties.of(key) % DutyRegister::has_twin;
}

void KeyDuties::bind(const Object& key, Duties duties) {
    if (view_.known_policy() == KeyPolicy::open && view_.key_policy() == KeyPolicy::open) return;
    const Attributes& attributes = key.attributes();
    // Handshakes' private keys are too many to write down, and end with their process.
    if (attributes.flag(CKA_TOKEN) || attributes.number(CKA_CLASS) != CKO_PRIVATE_KEY) duties |= DutyRegister::has_twin;
    Duties now = view_.read()->duties.of(key);
    if ((now & duties) != duties) {
        const Digest identity = identity_of(attributes);
        const PartitionView::Writing state = view_.write();
        if (state->duties.is_untidy()) tidy_notes(state.state);
        state->duties.note(identity, duties);
        now = state->duties.of(key);
        if ((duties & Duty::deriving_by_cipher) != 0) state->rings.forget_all();
    } else if ((now & DutyRegister::is_unsaved) == 0 || host::Clock::now() < next_try_.load()) {
        return;
    }
    if ((now & DutyRegister::is_unsaved) == 0) return;
    store(view_.take_turn(), attributes, now % DutyRegister::has_twin);
}

// A key goes on working where the store cannot be written. That shows no one more than they could see before.
void KeyDuties::store(const PartitionView::Turn& turn, const Attributes& key, Duties duties) {
    const Digest identity = identity_of(key);
    const auto is_stored = [&] { return (view_.read()->duties.stored(identity) & duties) == duties; };
    try {
        require(uses_keys(view_.role()), CKR_USER_NOT_LOGGED_IN, "a key's duty is stored only under a login");
        view_.catch_up(turn);
        if (!is_stored())
            view_.change_store(
                turn, [&](Change& change) { change.add_duties(key, duties); }, true);
    } catch (const Error& error) {
        if (error.code() == CKR_CLHSM_BUSY) throw; // or a client could skip the record by keeping the store busy
        host::log_if_enabled(error.what());
        next_try_ = host::Clock::now() + time_between_tries;
    }
}

void KeyDuties::bind_earlier_wrappers(const PartitionView::Turn& turn) {
    if (!uses_keys(view_.role()) || view_.known_policy() == KeyPolicy::open) return;
    std::map<std::string, std::set<std::string>> wrapped_under;
    Store::Transaction(view_.store(), Store::Access::scan)
        .each_event(view_.slot(), "key-wrapped", [&](const AuditEntry& entry) {
            if (value_in(entry, "readable").empty())
                wrapped_under[std::string(value_in(entry, "under"))].emplace(value_in(entry, "ouid"));
        });
    if (wrapped_under.empty()) return;

    std::set<std::string> readable;
    std::vector<Attributes> wrappers;
    view_.read()->objects.each([&](const Attributes& object) {
        const std::string ouid = to_hex(object.bytes(CKA_OUID));
        if (is_readable(object)) readable.insert(ouid);
        if (wrapped_under.contains(ouid) && !object.flag(CKA_CLHSM_WRAP_ONLY)) wrappers.push_back(object);
    });
    for (const Attributes& wrapper : wrappers) {
        if (std::ranges::includes(readable, wrapped_under.at(to_hex(wrapper.bytes(CKA_OUID))))) continue;
        view_.write()->duties.note(identity_of(wrapper), Duty::wrapping | DutyRegister::has_twin);
        store(turn, wrapper, Duty::wrapping);
    }
}

} // namespace clhsm::emulator
