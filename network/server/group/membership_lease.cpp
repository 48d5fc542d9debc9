// Whether a member may serve, and for how long.
#include "network/server/group/membership.h"

#include "network/server/log.h"
#include "support/text.h"

namespace clhsm::server {
namespace {

// Of the others, so that the primary has half of the group with it. A promotion that a majority knows of then ends the
// old primary's lease, and no single failure ends a primary's.
std::size_t members_needed(std::size_t others) { return others / 2; }

} // namespace

void Membership::note_followed(std::uint64_t promotion, const Tips& tips, Time time,
                               std::optional<LeaseClock::duration> most) {
    const std::lock_guard lock(mutex_);
    if (record_.is_primary || promotion != record_.promotion) return;
    record_.followed = promotion;
    record_.tips = tips;
    lease_end_ = std::max(lease_end_, time + std::min(lease_, most.value_or(lease_)));
    last_in_step_ = time;
    has_diverged_ = false;
    has_tried_to_follow_ = true;
    if (std::exchange(follow_fault_, std::nullopt)) log(Level::info, "in-step");
    publish();
}

void Membership::note_not_followed(const std::string& reason, bool has_diverged) {
    const std::lock_guard lock(mutex_);
    has_diverged_ = has_diverged;
    has_tried_to_follow_ = true;
    if (!record_.is_primary && std::exchange(follow_fault_, reason) != reason)
        log(Level::error, "out-of-step", {{"reason", reason}});
}

bool Membership::has_tried_to_follow() {
    const std::lock_guard lock(mutex_);
    return has_tried_to_follow_ || record_.is_primary;
}

void Membership::review() {
    std::unique_lock lock(mutex_);
    const Time start = LeaseClock::now();
    // What the members have said, and what this home has had, must be from before the look.
    const std::map<std::string, Contact> contacts = contacts_;
    const Tips had = record_.tips;
    lock.unlock();
    std::optional<Holdings::Look> now;
    try {
        now = holdings_.look();
    } catch (const std::exception&) { // the store's monitor says why, and the lease runs down
    }

    lock.lock();
    if (now) {
        record_.revoked.add(now->list->registry.revoked);
        drop_revoked();
        if (!holdings_.has_had(had)) note_rollback(start);
        if (record_.is_primary) {
            record_.followed = record_.promotion;
            record_.tips = now->tips;
            compare_members(contacts);
            if (!is_starting_) renew_as_primary(contacts, start);
        }
    }
    for (const auto& [id, contact] : contacts_) {
        if (is_reachable(id) ? silent_.erase(id) != 0 : silent_.insert(id).second)
            log(is_reachable(id) ? Level::info : Level::warning, is_reachable(id) ? "member-back" : "member-silent",
                {{"member", record_.members.at(id).name}});
    }
    publish();
    lock.unlock();
    save(false);
}

void Membership::note_rollback(Time time) {
    record_.tips.clear();
    lease_end_ = {};
    rolled_back_ = time;
    for (auto& entry : record_.members) entry.second.is_excused = false;
    if (!record_.is_primary) follow_fault_ = "its store has been replaced by an older one";
    if (record_.is_primary) metrics_.count_loss();
    log(record_.is_primary ? Level::error : Level::warning, record_.is_primary ? "changes-lost" : "out-of-step",
        {{"reason", "the store or the list of clients has been replaced by an older one"}});
}

void Membership::compare_members(const std::map<std::string, Contact>& contacts) {
    for (const auto& [id, contact] : contacts) {
        const auto found = record_.members.find(id);
        if (found == record_.members.end()) continue;
        network::KnownMember& member = found->second;
        const v1::MemberStatus& status = contact.status;
        member.is_ahead = status.has_followed() && status.followed() == record_.promotion &&
                          !holdings_.has_had(unpack_tips(status.followed_tips()));
        const bool has_diverged = member.is_ahead || !holdings_.has_had(unpack_tips(status.tips()));
        if (std::exchange(member.has_diverged, has_diverged) != has_diverged && has_diverged)
            log(Level::error, "member-diverged",
                {{"member", member.name}, {"reason", "it holds changes that this primary has never had"}});
    }
}

void Membership::renew_as_primary(const std::map<std::string, Contact>& contacts, Time checked) {
    std::vector<Time> heard;
    for (const auto& [id, member] : record_.members) {
        const auto found = contacts.find(id);
        const bool agrees = found != contacts.end() && found->second.status.promotion() == record_.promotion &&
                            found->second.heard >= rolled_back_;
        if (!member.is_excused) heard.push_back(agrees ? found->second.heard : Time());
    }
    std::sort(heard.rbegin(), heard.rend());
    // One that has been away may have missed a promotion, so it must hear from someone.
    const bool has_been_away = LeaseClock::now() >= lease_end_;
    const std::size_t needed =
        std::max<std::size_t>(members_needed(heard.size()), has_been_away && !heard.empty() ? 1 : 0);
    lease_end_ = std::max(lease_end_, (needed == 0 ? checked : std::min(checked, heard.at(needed - 1))) + lease_);
}

void Membership::excuse_silent_members() {
    const std::lock_guard lock(mutex_);
    std::size_t told = 0;
    std::string silent;
    for (const auto& entry : record_.members) {
        if (entry.second.is_excused) append_item(silent, ", ", entry.second.name);
        told += entry.second.is_excused ? 0U : 1U;
    }
    const std::string number = std::to_string(record_.promotion);
    if (2 * (told + 1) > record_.members.size() + 1) {
        for (auto& entry : record_.members) entry.second.is_excused = false;
        log(Level::info, "promoted", {{"promotion", number}, {"silent", silent}});
    } else {
        log(Level::warning, "promoted",
            {{"promotion", number},
             {"silent", silent},
             {"reason", "no majority has heard of it; make sure that the old primary has stopped"}});
    }
}

void Membership::end_start() {
    const std::lock_guard lock(mutex_);
    is_starting_ = false;
}

std::vector<Membership::Source> Membership::sources(bool is_for_promotion) {
    std::vector<Source> found;
    const std::lock_guard lock(mutex_);
    for (const auto& [id, contact] : contacts_) {
        const v1::MemberStatus& status = contact.status;
        const bool is_wanted = is_for_promotion || (record_.is_primary && status.followed() < record_.promotion);
        const Tips tips = unpack_tips(status.tips());
        if (!is_wanted || !status.has_followed() || !contact.is_trusted || !contact.is_address_good ||
            holdings_.has_had(tips))
            continue;
        const network::KnownMember& member = record_.members.at(id);
        found.push_back({member.name, member.address, tips, status.is_primary() && status.has_lease()});
    }
    return found;
}

std::vector<Membership::Source> Membership::trusted_members() {
    std::vector<Source> found;
    const std::lock_guard lock(mutex_);
    for (const auto& [id, contact] : contacts_) {
        const v1::MemberStatus& status = contact.status;
        const network::KnownMember& member = record_.members.at(id);
        const bool leads = status.is_primary() && status.has_lease() && status.promotion() == record_.promotion;
        if (contact.is_trusted && contact.is_address_good && is_reachable(id))
            found.push_back({member.name, member.address, {}, leads && !record_.is_primary});
    }
    return found;
}

Condition Membership::judge() const {
    if (record_.revoked.contains(identity_.fingerprint))
        return {State::revoked, "this member's certificate has been revoked; start it again with a new member.pem"};
    if (is_starting_) return {State::starting, "it is asking the other members"};
    const bool is_leased = LeaseClock::now() < lease_end_;
    if (!record_.is_primary) {
        if (is_leased && record_.followed == record_.promotion) return {};
        const std::string fault = follow_fault_.value_or("the primary does not answer");
        if (has_diverged_) return {State::diverged, fault};
        if (record_.followed.value_or(record_.promotion) != record_.promotion)
            return {State::superseded,
                    "it has not caught up with promotion " + std::to_string(record_.promotion) + ": " + fault};
        return {State::cut_off, "it has no lease, so its keys may have been destroyed: " + fault +
                                    "; if the primary is lost, run `clhsm member promote` on one member"};
    }
    for (const auto& entry : record_.members) {
        const network::KnownMember& member = entry.second;
        if (member.promotion > record_.promotion) {
            return {State::superseded, "member " + in_quotes(member.name) +
                                           " knows of a later promotion, which lacks the authority's signature; start "
                                           "this one with --primary, or revoke that member"};
        }
        if (member.is_ahead) {
            return {State::behind, "member " + in_quotes(member.name) +
                                       " holds newer keys or clients, as when this store has been restored from a "
                                       "backup; to take them back, run `clhsm member promote` here"};
        }
    }
    if (is_leased) return {};
    return {State::cut_off,
            "too few members answer, and one may have been promoted; if none has, run `clhsm member promote` here"};
}

void Membership::publish() {
    serves_until_ = judge().is_serving() ? lease_end_ : Time();
    promotion_ = record_.promotion;
}

Condition Membership::condition() {
    const std::lock_guard lock(mutex_);
    return judge();
}

} // namespace clhsm::server
