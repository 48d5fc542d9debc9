#include "network/server/lockouts.h"

#include "network/server/log.h"
#include "support/folder_lock.h"
#include "support/whole_file.h"

namespace clhsm::server {

using emulator::PartitionRecord;
using network::WrongPins;

class Lockouts::Counter final : public emulator::PinCounter {
public:
    Counter(Lockouts& all, std::shared_ptr<Account> account) : all_(all), account_(std::move(account)) {}

    std::uint64_t failures(const PartitionRecord& record, CK_USER_TYPE role) override {
        all_.keep_file();
        const std::lock_guard lock(all_.mutex_);
        return all_.counts_.count(key_for(record, role), record.policy.login_attempts);
    }

    // Right or wrong, it is answered only after the members have traded counts. So guesses that are spread over them
    // get no more answers than guesses made in turn.
    std::uint64_t count(const PartitionRecord& record, CK_USER_TYPE role,
                        const std::optional<emulator::Login>& login) override {
        const WrongPins::Key key = key_for(record, role);
        const std::uint64_t limit = record.policy.login_attempts;
        std::unique_lock lock(all_.mutex_);
        if (!login) all_.counts_.add(key);
        lock.unlock();
        all_.trade_();

        lock.lock();
        const std::uint64_t own = login ? 0 : 1;
        const std::uint64_t before = std::max(all_.counts_.count(key, limit + own), own) - own;
        all_.counts_.lock_if_at(key, limit);
        if (login && before < limit) all_.counts_.clear([&](const WrongPins::Key& other) { return other == key; });
        lock.unlock();
        all_.keep_file();

        const std::string_view word = emulator::name_of_role(role).word;
        if (before + own == limit) log(Level::error, "locked-out", {{"client", account_->name()}, {"role", word}});
        if (login && login->is_by_old_pin)
            log(Level::warning, "old-pin", {{"client", account_->name()}, {"role", word}});
        return before;
    }

    void unlock_all_clients(const PartitionRecord& record, CK_USER_TYPE role) override {
        const std::lock_guard lock(all_.mutex_);
        all_.counts_.clear(
            [&](const WrongPins::Key& key) { return key.serial == text_of(record.serial) && key.role == role; });
    }

private:
    WrongPins::Key key_for(const PartitionRecord& record, CK_USER_TYPE role) const {
        return {account_->fingerprint(), std::string(text_of(record.serial)), role};
    }

    Lockouts& all_;
    std::shared_ptr<Account> account_;
};

std::unique_ptr<emulator::PinCounter> Lockouts::counter_for(const std::shared_ptr<Account>& account) {
    return account->is_local() ? nullptr : std::make_unique<Counter>(*this, account);
}

std::string Lockouts::text() {
    const std::lock_guard lock(mutex_);
    return counts_.text();
}

void Lockouts::merge(const WrongPins& other) {
    const std::lock_guard lock(mutex_);
    counts_.merge(other);
}

std::set<std::string> Lockouts::locked_certificates() {
    const std::lock_guard lock(mutex_);
    return counts_.locked_certificates();
}

// What cannot be saved goes on counting in memory.
void Lockouts::keep_file() noexcept {
    const std::lock_guard file_lock(file_mutex_);
    const auto take_in = [&] {
        const auto state = stamp_of_file(WrongPins::file(home_));
        if (std::exchange(file_state_, state) != state) {
            saved_ = {};
            merge(saved_ = WrongPins::read(home_));
        }
        const std::lock_guard lock(mutex_);
        return counts_ == saved_ ? std::nullopt : std::optional(counts_);
    };
    try {
        if (!take_in()) return;
        const FolderLock turn(home_, FolderLock::Patience::give_up);
        if (const std::optional<WrongPins> unsaved = take_in(); unsaved && turn.is_held()) unsaved->write(home_);
    } catch (const std::exception& error) {
        if (std::exchange(last_fault_, error.what()) != error.what())
            log(Level::error, "not-saved", {{"reason", error.what()}});
    }
}

} // namespace clhsm::server
