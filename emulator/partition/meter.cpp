#include "emulator/partition/meter.h"

#include <ctime>

namespace clhsm::emulator {

void Meter::count(CK_FLAGS use, std::uint64_t items) {
    counts_.mine().at(static_cast<std::size_t>(std::countr_zero(use))).fetch_add(items, std::memory_order_relaxed);
}

Counts Meter::take() {
    Counts taken;
    for (auto& stripe : counts_) {
        for (std::size_t bit = 0; bit < stripe.size(); bit++) {
            if (const std::uint64_t count = stripe[bit].exchange(0)) taken[CK_FLAGS{1} << bit] += count;
        }
    }
    return taken;
}

void Meter::count(const KeyUses& uses) {
    Pending& own = pending_.mine();
    const std::lock_guard lock(own.mutex);
    const auto place = std::ranges::lower_bound(own.uses, uses.subject(), {}, &KeyUses::subject);
    if (place != own.uses.end() && place->subject() == uses.subject()) return place->add(uses);
    own.uses.insert(place, uses);
}

std::vector<KeyUses> Meter::take_key_uses() {
    std::vector<KeyUses> taken;
    for (Pending& stripe : pending_) {
        const std::lock_guard lock(stripe.mutex);
        std::ranges::move(stripe.uses, std::back_inserter(taken));
        stripe.uses.clear();
    }
    return taken;
}

std::vector<KeyUses> Meter::key_uses() {
    std::vector<KeyUses> all;
    for (Pending& stripe : pending_) {
        const std::lock_guard lock(stripe.mutex);
        all.insert(all.end(), stripe.uses.begin(), stripe.uses.end());
    }
    return all;
}

bool Meter::has_key_uses() {
    return std::any_of(pending_.begin(), pending_.end(), [](Pending& stripe) {
        const std::lock_guard lock(stripe.mutex);
        return !stripe.uses.empty();
    });
}

bool Meter::is_due() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    std::int64_t due = due_.load(std::memory_order_relaxed);
    return now.tv_sec >= due && due_.compare_exchange_strong(due, now.tv_sec + 60) && due != 0;
}

Meter::Clock::time_point Meter::book(host::Curve curve, std::size_t items, Clock::time_point now) {
    // A sleep overshoots, and a lone caller would fall short of the pace if it could never make that up.
    constexpr std::chrono::milliseconds slack(2);
    const std::chrono::duration<double> time(static_cast<double>(items) / (curve == host::Curve::x25519 ? 1660 : 6070));
    Clock::time_point start = busy_until_;
    Clock::time_point end;
    do {
        end = std::max(start, now - slack) + std::chrono::ceil<Clock::duration>(time);
    } while (!busy_until_.compare_exchange_weak(start, end));
    return end;
}

Meter::Clock::time_point Meter::book(host::Curve curve, std::size_t items) {
    return pace_ == Pace::off ? Clock::time_point() : book(curve, items, Clock::now());
}

} // namespace clhsm::emulator
