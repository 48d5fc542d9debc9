#include "emulator/partition/partition.h"

#include "emulator/administration/partitions.h"
#include "emulator/partition/counts.h"
#include "emulator/store/change.h"
#include "emulator/store/ticket.h"
#include "host/core/settings.h"

namespace clhsm::emulator {

Partition::Partition(Appliance& appliance, CK_SLOT_ID slot, std::optional<PartitionRecord> record,
                     HandleSource& handles, PinCounter* pin_counter, Privileges privileges)
    : pins_{pin_counter, appliance.recent_pins()}, view_(appliance, slot, std::move(record), handles, privileges) {}

Partition::Summary Partition::summary() {
    const Turn turn = view_.take_turn();
    Store::Transaction transaction(view_.store(), Store::Access::read);
    // Many programs give up on all slots if one has no answer.
    if (auto found = transaction.partition_as_found(slot()); found && found->is_damaged)
        return {std::move(found), sessions_, writing_sessions_};
    view_.read_record(turn, transaction);
    Summary summary{view_.found_record(turn), sessions_, writing_sessions_};
    require(!summary.record || !summary.record->is_deleted, CKR_SLOT_ID_INVALID,
            "the slot's partition has been deleted");
    if (summary.record && pins_.counter != nullptr) {
        for (auto& [type, role] : summary.record->roles) role.failures = pins_.counter->failures(*summary.record, type);
    }
    if (const Role only = view_.privileges().only_role; only && summary.record) { // for the token's flags
        summary.record->roles.erase(CKU_USER);
        if (summary.record->roles.contains(*only)) summary.record->roles[CKU_USER] = summary.record->roles.at(*only);
    }
    return summary;
}

void Partition::initialize(ByteView so_pin, ByteView label) {
    const Turn turn = view_.take_turn();
    require(sessions_ == 0, CKR_SESSION_EXISTS, "the token has open sessions");
    meant_by(CKU_SO);
    // No fresh look here: a caller that last saw an empty slot must not erase what another process has put in it.
    std::optional<Login> replaced;
    if (view_.found_record(turn)) replaced = check_pin(CKU_SO, so_pin);
    initialize_partition(view_.store(), slot(), replaced, so_pin, label);
    view_.catch_up_after_change(turn);
}

void Partition::open_session(const Caller& caller) {
    const Turn turn = view_.take_turn();
    if (sessions_ == 0) {
        Store::Transaction transaction(view_.store(), Store::Access::read);
        view_.read_record(turn, transaction);
    }
    view_.record(turn);
    require(caller.can_write || role() != CKU_SO, CKR_SESSION_READ_WRITE_SO_EXISTS,
            "the security officer is logged in");
    require(sessions_ < max_sessions, CKR_SESSION_COUNT, "a partition has at most 65,536 sessions for one application");
    sessions_++;
    if (caller.can_write) writing_sessions_++;
}

void Partition::close_session(const Caller& caller) {
    const Turn turn = view_.take_turn();
    if (caller.can_write) writing_sessions_--;
    if (--sessions_ == 0 && role()) view_.end_login(turn);
    view_.write()->objects.remove_session(caller.session);
}

CK_USER_TYPE Partition::meant_by(CK_USER_TYPE role) const {
    const Role only = view_.privileges().only_role;
    require(!only || role == CKU_USER || role == only, CKR_USER_TYPE_INVALID,
            "this client's certificate is for the crypto user alone");
    return only.value_or(role);
}

Login Partition::check_pin(CK_USER_TYPE role, ByteView pin) {
    return authenticate(view_.store(), slot(), role, pin, pins_);
}

void Partition::login(CK_USER_TYPE role, ByteView pin, const Dialect& dialect) {
    role = meant_by(name_of_role(role).type);
    const Turn turn = view_.take_turn();
    if (view_.role() == role && dialect.allows_repeated_login) {
        check_pin(role, pin);
        return;
    }
    require(view_.role() != role, CKR_USER_ALREADY_LOGGED_IN, "that role is logged in already");
    require(!view_.role(), CKR_USER_ANOTHER_ALREADY_LOGGED_IN, "another role is logged in");
    require(role != CKU_SO || sessions_ == writing_sessions_, CKR_SESSION_READ_ONLY_EXISTS,
            "the security officer cannot log in beside a read-only session");

    begin_login(turn, check_pin(role, pin));
}

void Partition::adopt_login(Login login) { begin_login(view_.take_turn(), std::move(login)); }

void Partition::begin_login(const Turn& turn, Login login) {
    if (login.serial != view_.login(turn).serial)
        view_.catch_up(turn); // so that nothing of the slot's earlier partition is left
    view_.take_login(turn, std::move(login));
    try {
        view_.catch_up(turn);
        require(view_.role().has_value(), CKR_DEVICE_ERROR, "another process has just initialised the token again");
        duties_.bind_earlier_wrappers(turn);
    } catch (...) {
        view_.end_login(turn);
        throw;
    }
}

void Partition::confirm_login(ByteView pin) {
    const Turn turn = view_.take_turn();
    const Role now = role();
    if (!now) throw Error(CKR_USER_NOT_LOGGED_IN, "no one is logged in");
    check_pin(*now, pin);
}

void Partition::logout(const Dialect& dialect) {
    const Turn turn = view_.take_turn();
    require(view_.role().has_value(), dialect.logout_without_login, "no one is logged in");
    view_.end_login(turn);
}

void Partition::set_pin(const Caller& caller, CK_USER_TYPE role, ByteView pin) {
    const Turn turn = view_.take_turn();
    require(caller.can_write || view_.role() != CKU_CRYPTO_OFFICER || !is_under_officer(role), CKR_SESSION_READ_ONLY,
            "the session is read-only");
    emulator::set_pin(view_.store(), view_.login(turn), role, pin);
    if (pins_.counter != nullptr) pins_.counter->unlock_all_clients(view_.record(turn), role);
}

void Partition::change_pin(const Caller& caller, ByteView old_pin, ByteView new_pin) {
    require(caller.can_write, CKR_SESSION_READ_ONLY, "the session is read-only");
    check_pin_size(new_pin);
    const Turn turn = view_.take_turn();
    change_own_pin(view_.store(), check_pin(meant_by(view_.role().value_or(CKU_USER)), old_pin), new_pin);
    if (view_.role()) view_.catch_up_after_change(turn); // for the new ticket
}

Bytes Partition::ticket() const {
    const PartitionView::Reading state = view_.read();
    return make_ticket(state->record(), state->login);
}

bool Partition::resume(CK_USER_TYPE role, ByteView ticket) {
    if (!view_.privileges().allows(role)) return false;
    if (!view_.role()) {
        const Turn turn = view_.take_turn();
        if (!view_.role()) {
            view_.catch_up(turn);
            std::optional<Login> login = open_ticket(slot(), view_.record(turn), role, ticket);
            if (login) begin_login(turn, std::move(*login));
            return login.has_value();
        }
    }
    view_.glance();
    const PartitionView::Reading state = view_.read();
    const std::optional<Login> login = open_ticket(slot(), state->record(), role, ticket);
    return login && state->login.role == role && host::same_secrets(state->login.partition_key, login->partition_key);
}

bool Partition::keep_fresh() {
    return view_.confirm_fresh() || sessions_ == 0 || !view_.has_read_objects() || view_.try_catch_up();
}

void Partition::save_counts(Store::Patience patience) noexcept try {
    meter().allowances().give_back(view_.store(), slot(), patience);
    const Turn turn = patience == Store::Patience::wait ? view_.take_turn() : view_.try_turn();
    if (turn) emulator::save_counts(view_.store(), view_.login(turn), meter(), patience);
} catch (const std::exception& error) {
    host::log_if_enabled(error.what());
}

} // namespace clhsm::emulator
