#include "network/server/accounts.h"

#include "network/server/log.h"
#include "support/cores.h"
#include "support/whole_file.h"

namespace clhsm::server {

bool Account::may_use(CK_SLOT_ID slot) {
    if (is_local_ || is_administrator()) return true;
    const std::lock_guard lock(mutex_);
    return registration_.slots.contains(slot);
}

void Account::require_slot(CK_SLOT_ID slot) {
    if (!may_use(slot)) throw Refused(Refusal::slot, CKR_SLOT_ID_INVALID, "no such slot is assigned to this client");
}

void Account::update(const network::Registration* registration) {
    is_revoked_ = registration == nullptr;
    const std::lock_guard lock(mutex_);
    if (registration != nullptr) registration_.slots = registration->slots;
}

// No more are under way than could still be wrong, so guesses made at once get no more answers than others.
CK_RV Account::try_pin(const ClientLimits& limits, const std::function<CK_RV()>& attempt) {
    static const std::size_t at_once = std::clamp<std::size_t>(usable_cores() / 2, 1, 8);
    std::unique_lock lock(mutex_);
    const auto tries_left = [&] {
        while (!wrong_pins_.empty() && host::Clock::now() - wrong_pins_.front() > std::chrono::minutes(1))
            wrong_pins_.pop_front();
        return limits.wrong_pins - wrong_pins_.size();
    };
    // A longer queue would fill with the PINs of callers that have given up.
    if (!turn_ended_.wait_for(lock, std::chrono::seconds(1),
                              [&] { return tries_left() == 0 || pins_under_way_ < std::min(at_once, tries_left()); }))
        throw Refused(Refusal::queue, CKR_CLHSM_BUSY, "this client's other PINs are still being checked");
    if (tries_left() == 0) {
        turn_ended_.notify_one();
        throw Refused(Refusal::login, CKR_FUNCTION_REJECTED,
                      "this client has given too many wrong PINs, and must wait up to a minute");
    }
    pins_under_way_++;
    lock.unlock();
    CK_RV code = CKR_OK;
    const ScopeExit end_turn([&] {
        lock.lock();
        pins_under_way_--;
        if (code == CKR_PIN_INCORRECT) wrong_pins_.push_back(host::Clock::now());
        turn_ended_.notify_one();
    });
    try {
        return attempt();
    } catch (const emulator::Error& error) {
        code = error.code();
        throw;
    }
}

void Accounts::reload() {
    const std::lock_guard lock(mutex_);
    const auto state = stamp_of_file(network::registry_file(home_));
    if (std::exchange(file_state_, state) == state) return;
    const std::string text = network::read_registry(home_);
    list_ = std::make_shared<List>(List{text, network::parse_registry(text)});
    update_accounts();
}

void Accounts::reload_or_log() try { reload(); } catch (const std::runtime_error& error) {
    log(Level::error, "clients-not-read", {{"reason", error.what()}});
}

void Accounts::revoke(const network::Revocations& revoked) {
    const std::lock_guard lock(mutex_);
    if (revoked_ == revoked) return;
    revoked_ = revoked;
    update_accounts();
}

void Accounts::update_accounts() {
    auto gone = std::exchange(by_fingerprint_, {});
    for (const network::Registration& one : list_->registry.clients) {
        auto known = gone.extract(one.fingerprint);
        std::shared_ptr<Account>& account = by_fingerprint_[one.fingerprint];
        account = known ? known.mapped() : std::make_shared<Account>(one);
        account->update(one.is_revoked || revoked_.contains(one.fingerprint) ? nullptr : &one);
    }
    for (const auto& entry : gone) entry.second->update(nullptr);
}

std::shared_ptr<const Accounts::List> Accounts::list() {
    const std::lock_guard lock(mutex_);
    return list_;
}

std::shared_ptr<Account> Accounts::find(const std::string& fingerprint) {
    const std::lock_guard lock(mutex_);
    const auto found = by_fingerprint_.find(fingerprint);
    return found != by_fingerprint_.end() ? found->second : nullptr;
}

std::shared_ptr<Account> Accounts::find_or_reload(const std::string& fingerprint) {
    if (std::shared_ptr<Account> account = find(fingerprint)) return account;
    reload();
    return find(fingerprint);
}

void Accounts::add_usage(Gauges& gauges) {
    const auto add = [&](const Account& account) {
        gauges.streams += account.streams;
        gauges.sessions += account.sessions;
        gauges.calls += account.calls;
        gauges.items += account.items;
    };
    add(*local_);
    const std::lock_guard lock(mutex_);
    for (const auto& entry : by_fingerprint_) add(*entry.second);
}

} // namespace clhsm::server
