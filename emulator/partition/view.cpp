#include "emulator/partition/view.h"

#include "emulator/store/change.h"
#include "support/patience.h"

namespace clhsm::emulator {
namespace {

using namespace std::chrono_literals;

bool have_same_credentials(const PartitionRecord& one, const PartitionRecord& other) {
    return std::ranges::equal(one.roles, other.roles, [](const auto& left, const auto& right) {
        return left.first == right.first && left.second.credential == right.second.credential;
    });
}

std::atomic<std::uint64_t> last_view_number{0};
// During a OneLook: the number of the view that was last found fresh, or 0.
thread_local std::optional<std::uint64_t> found_fresh;

} // namespace

PartitionView::OneLook::OneLook() { found_fresh = 0; }
PartitionView::OneLook::~OneLook() { found_fresh.reset(); }

bool PartitionView::is_fresh_enough() const {
    if (found_fresh == number_) return true;
    if (!is_fresh()) return false;
    if (found_fresh) found_fresh = number_;
    return true;
}

const PartitionRecord& PartitionView::State::record() const {
    if (!found_record) throw Error(CKR_TOKEN_NOT_RECOGNIZED, "the token is not initialised");
    require(!found_record->is_deleted, CKR_DEVICE_REMOVED, "the partition has been deleted");
    return *found_record;
}

PartitionView::PartitionView(Appliance& appliance, CK_SLOT_ID slot, std::optional<PartitionRecord> record,
                             HandleSource& handles, Privileges privileges)
    : appliance_(appliance),
      store_(appliance.store()),
      slot_(slot),
      number_(++last_view_number),
      meter_(appliance.meter(slot)),
      privileges_(privileges),
      state_({slot, record ? record->serial : Bytes()}, record, handles) {}

Role PartitionView::role() const {
    const CK_USER_TYPE role = role_;
    return role == CK_UNAVAILABLE_INFORMATION ? Role() : role;
}

KeyPolicy PartitionView::key_policy() {
    glance();
    return key_policy_;
}

std::uint64_t PartitionView::credentials_version() {
    glance();
    return credentials_version_;
}

void PartitionView::take_login(const Turn& /*turn*/, Login login) {
    has_read_objects_ = false;
    shared_.reset();
    position_.reset();
    const Writing state = write();
    state->login = std::move(login);
    role_ = state->login.role.value_or(CK_UNAVAILABLE_INFORMATION);
    state->duties.unlock(state->login);
    if (!state->login.role) state->objects.lock();
}

void PartitionView::take_policy(const Policy& policy) {
    if (key_policy_.exchange(policy.keys) != policy.keys) rings().forget_all();
    meter_.set_pace(policy.pace);
}

void PartitionView::read_record(const Turn& turn, Store::Transaction& transaction) {
    std::optional<PartitionRecord> current = transaction.partition(slot_);
    std::optional<PartitionRecord>& known = state_.found_record;
    if (known && !current) transaction.throw_damaged("the record of slot " + std::to_string(slot_) + " is missing");
    if (!current) return;
    {
        const Writing state = write();
        if (!known || !have_same_credentials(*known, *current)) credentials_version_++;
        known = std::move(current);
    }
    if (known->is_deleted || known->serial != login(turn).serial) { // its key is gone
        take_login(turn, {slot_, known->serial});
        const Writing state = write();
        state->objects.remove_if([](const ObjectTable::Entry& /*entry*/) { return true; });
        state->duties = {};
    }
    // With a login, the policy counts only once its seal has been checked.
    if (!login(turn).role) take_policy(known->policy);
}

void PartitionView::take_objects(SharedObjects::Update update) {
    if (!update.is_whole && update.objects.empty() && update.removed.empty()) return;
    const auto duty_records = std::stable_partition(update.objects.begin(), update.objects.end(),
                                                    [](const auto& stored) { return !is_duty_record(*stored.second); });
    const Writing state = write();
    if (duty_records != update.objects.end()) {
        for (auto at = duty_records; at != update.objects.end(); ++at) state->duties.take_record(*at->second);
        update.objects.erase(duty_records, update.objects.end());
        state->rings.forget_all();
    }
    // A session copy of a key that is suspended or counted must leave the rings too.
    if (store_.is_served() && std::ranges::any_of(update.objects, [](const auto& stored) {
            return stored.second->flag(CKA_CLHSM_SUSPENDED) || is_counted(*stored.second);
        }))
        state->rings.forget_all();
    if (update.is_whole) {
        state->objects.remove_if([&](const ObjectTable::Entry& entry) {
            return entry.stored_id != 0 && !std::ranges::binary_search(update.objects, entry.stored_id, {},
                                                                       [](const auto& stored) { return stored.first; });
        });
    }
    for (const std::uint64_t id : update.removed) state->objects.remove(state->objects.handle_of(id));
    for (auto& [id, object] : update.objects)
        state->objects.put_stored(id, std::make_shared<Object>(std::move(object)));
}

void PartitionView::catch_up(const Turn& turn, Store::Patience patience) {
    SharedObjects::Update update;
    // These come first, so that a change meanwhile is still to be seen.
    const host::Clock::time_point start = host::Clock::now();
    const std::uint64_t stamp = store_.stamp();
    const std::uint64_t duties = store_.own_duties;
    {
        Store::Transaction transaction(store_, shared_ ? Store::Access::read : Store::Access::scan, patience);
        read_record(turn, transaction);
        if (!shared_) shared_ = appliance_.objects_shown_by(login(turn));
        update = shared_->catch_up(transaction, record(turn), position_);
    }
    take_policy(record(turn).policy);
    take_objects(std::move(update));
    has_read_objects_ = true;
    seen_stamp_ = stamp;
    seen_duties_ = duties;
    seen_at_ = start;
}

// CKR_CLHSM_BUSY would have the client make the change again.
void PartitionView::catch_up_after_change(const Turn& turn) try { catch_up(turn); } catch (const StoreIsBusy& busy) {
    throw Error(CKR_DEVICE_ERROR, std::string("the change has been made, but now ") + busy.what());
}

void PartitionView::change_store(const Turn& turn, const std::function<void(Change&)>& make, bool is_incidental) {
    try {
        Change change(store_, login(turn));
        make(change);
        is_incidental ? change.commit_as_incidental() : change.commit();
    } catch (const Error& error) {
        if (error.code() == CKR_DEVICE_REMOVED || error.code() == CKR_OBJECT_HANDLE_INVALID) catch_up(turn);
        throw;
    }
    catch_up_after_change(turn);
}

bool PartitionView::confirm_fresh() {
    const host::Clock::time_point start = host::Clock::now();
    if (!is_fresh()) return false;
    seen_at_ = start;
    return true;
}

bool PartitionView::try_catch_up() {
    if (is_fresh()) return true;
    // A thread that is catching up is waited for, since it may be learning that the key has gone.
    std::unique_lock glancing(glance_mutex_, std::defer_lock);
    if (!keep_trying(1s, 20us, [&] { return glancing.try_lock(); })) return false;
    if (is_fresh()) return true;
    const Turn turn = try_turn();
    if (!turn) return false;
    try {
        catch_up(turn, Store::Patience::give_up);
        return true;
    } catch (const StoreIsBusy&) {
        return false;
    }
}

void PartitionView::glance() {
    if (is_fresh_enough()) return;
    if (const host::Clock::time_point start = host::Clock::now(); start >= next_glance_.load()) {
        if (try_catch_up()) return;
        // So that a writer which never pauses costs the keys' users little.
        const host::Clock::time_point end = host::Clock::now();
        next_glance_ = end + std::min<host::Clock::duration>(20 * (end - start), 20ms);
    }
    if (store_.is_served() && store_.last_readable() - seen_at_.load() >= 1s) catch_up(take_turn());
}

} // namespace clhsm::emulator
