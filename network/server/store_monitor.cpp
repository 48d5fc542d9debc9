#include "network/server/store_monitor.h"

#include "support/patience.h"
#include "support/text.h"

namespace clhsm::server {

using namespace std::chrono_literals;
using emulator::Store;

StoreMonitor::StoreMonitor(Store& store, Dispatcher& dispatcher, const IdleWatch& idle)
    : store_(store), dispatcher_(dispatcher) {
    look();
    looker_.emplace([this, &idle] { return idle.pause_for(look()); });
    refresher_.emplace([this, &idle] { return idle.pause_for(refresh_views()); });
}

void StoreMonitor::wake() {
    looker_->wake();
    refresher_->wake();
}

Condition StoreMonitor::condition() const {
    const std::lock_guard lock(mutex_);
    return condition_.is_serving() && !damage_.empty() ? Condition{State::store_damaged, damage_} : condition_;
}

// Throws StoreIsBusy unless it could be both read and written.
Condition StoreMonitor::inspect() {
    const host::Clock::time_point start = host::Clock::now();
    bool has_partition = false;
    {
        Store::Transaction transaction(store_, Store::Access::read, Store::Patience::try_once);
        last_readable_ = start;
        for (const auto& [slot, record] : transaction.partitions()) {
            if (record.is_damaged) transaction.partition(slot); // which throws
            has_partition = has_partition || !record.is_deleted;
        }
    }
    if (!has_partition) {
        return {State::empty, "the home " + in_quotes(store_.home().string()) +
                                  " has no partition; check CLHSM_HOME, or run `clhsm init`"};
    }
    try {
        const Store::Transaction probe(store_, Store::Access::probe, Store::Patience::try_once);
    } catch (const emulator::StoreIsBusy&) {
        throw;
    } catch (const emulator::Error&) { // keys work on a disk that is full or read-only
    }
    return {};
}

Periodic::Pause StoreMonitor::look() {
    const host::Clock::time_point now = host::Clock::now();
    if (const std::uint64_t stamp = store_.stamp(); std::exchange(stamp_, stamp) != stamp) {
        last_change_ = now;
    } else if (last_writable_ > last_change_ && now - last_writable_ < 500ms) {
        store_.note_health(false, last_readable_);
        return 100ms;
    }
    std::optional<Condition> found;
    try {
        found = inspect();
    } catch (const emulator::StoreIsBusy&) {
        // A writer that gets on with its work is no fault.
        if (!first_refusal_) first_refusal_ = now;
        if (now - std::max(*first_refusal_, last_change_) > 1s)
            found = {State::store_locked,
                     "another process has the store locked, and does not go on; resume it or end it"};
    } catch (const std::exception& error) {
        found = {State::store_damaged, error.what()};
    }
    const bool is_stuck = found && found->state == State::store_locked;
    store_.note_health(is_stuck, last_readable_);
    if (!found) return 20ms;
    if (!is_stuck) {
        last_writable_ = host::Clock::now();
        first_refusal_.reset();
    }
    const std::lock_guard lock(mutex_);
    condition_ = std::move(*found);
    return 100ms;
}

// It takes at most a fifth of a core, however many clients there are. A view that it leaves behind catches up by
// itself.
Periodic::Pause StoreMonitor::refresh_views() {
    host::Clock::duration work{};
    host::Clock::duration patience = 200ms;
    std::string damage;
    dispatcher_.drop_idle();
    for (const std::shared_ptr<emulator::Hsm>& view : dispatcher_.views()) {
        for (emulator::Partition* partition : view->known_partitions()) {
            const host::Clock::time_point start = host::Clock::now();
            host::Clock::time_point last_try = start;
            try {
                keep_trying(std::chrono::ceil<std::chrono::microseconds>(patience), 1ms, [&] {
                    last_try = host::Clock::now();
                    return partition->keep_fresh() || store_.is_stuck();
                });
            } catch (const emulator::Error& error) {
                if (error.code() == CKR_DEVICE_ERROR) damage = error.what();
            } catch (const std::exception& error) {
                damage = error.what();
            }
            patience -= last_try - start;
            work += host::Clock::now() - last_try;
        }
    }
    const std::lock_guard lock(mutex_);
    damage_ = std::move(damage);
    return std::max(100ms, std::chrono::ceil<Periodic::Pause>(4 * work));
}

} // namespace clhsm::server
