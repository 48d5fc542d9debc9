// What a member is, and what it hears from the others.
#include "network/server/group/membership.h"

#include "host/crypto/library.h"
#include "network/server/log.h"
#include "support/utc.h"
#include "support/whole_file.h"

namespace clhsm::server {
namespace {

constexpr std::size_t most_members = 64;

std::int64_t wall_clock() { return static_cast<std::int64_t>(microseconds_since_1970() / 1000); }

template <class List>
void add_all(std::set<std::string>& target, const List& list) {
    for (const std::string& text : list) target.insert(printable(text));
}

void fill_member(v1::Member& wire, const std::string& id, const network::KnownMember& member) {
    wire.set_id(id);
    wire.set_name(member.name);
    wire.set_fingerprint(member.fingerprint);
    wire.set_address(member.address);
    wire.set_holds_authority(member.holds_authority);
}

} // namespace

Membership::Membership(const Settings& settings, Identity identity, emulator::Store& store, Holdings& holdings,
                       Metrics& metrics)
    : identity_(std::move(identity)),
      lease_(std::chrono::seconds(settings.lease_seconds)),
      heartbeat_(settings.heartbeat()),
      store_(store),
      holdings_(holdings),
      metrics_(metrics) {
    const std::optional<network::GroupRecord> found = network::read_group_record(store.home());
    is_new_ = !found || (!identity_.authority.empty() && found->authority != identity_.authority);
    if (is_new_) {
        record_.authority = identity_.authority;
        record_.is_primary = !store.is_follower();
    } else {
        saved_ = record_ = *found;
    }
    if (record_.id.empty()) record_.id = fresh_id();
    choose_role(settings);
    // A primary must ask first. A lease that is longer than any shows that the clock has been put back.
    const LeaseClock::duration left(record_.lease_end - wall_clock());
    if (!record_.is_primary && record_.lease_end != 0 && left <= lease_) lease_end_ = LeaseClock::now() + left;
    publish();
}

std::string Membership::fresh_id() {
    Bytes random(8);
    host::fill_random(random);
    return to_hex(random);
}

// A service manager starts it with the command line that it had before a promotion, which must not undo that.
void Membership::choose_role(const Settings& settings) {
    is_promotion_wanted_ = settings.promotes;
    is_promotion_repeated_ = std::exchange(record_.was_told_to_promote, settings.promotes);
    if (settings.primary &&
        std::exchange(record_.named_primary, settings.primary->text()) != settings.primary->text() &&
        record_.is_primary) {
        record_.is_primary = false;
        record_.id = fresh_id(); // it may be a copy of the primary's home
        record_.primary.clear();
        record_.lease_end = 0;
    }
    was_primary_ = record_.is_primary;
    if (record_.is_primary) record_.primary = record_.id;
    if (!record_.is_primary && !settings.promotes && record_.named_primary.empty() && record_.members.empty())
        throw std::runtime_error(
            "this home has followed a primary; give --primary, or --promote to make it the primary");
}

bool Membership::wants_promotion() {
    if (stands_alone()) return false;
    const std::lock_guard lock(mutex_);
    const bool has_primary = was_primary_ || std::ranges::any_of(contacts_, [](const auto& entry) {
                                 return entry.second.status.is_primary() && entry.second.status.has_lease();
                             });
    if (!is_promotion_wanted_ || !is_promotion_repeated_ || !has_primary) return is_promotion_wanted_;
    log(Level::warning, "not-promoted",
        {{"reason", "--promote is left from the last start; to promote it again, run `clhsm member promote`"}});
    return false;
}

bool Membership::is_primary() {
    const std::lock_guard lock(mutex_);
    return record_.is_primary;
}

bool Membership::stands_alone() {
    const std::lock_guard lock(mutex_);
    return record_.is_primary && record_.members.empty();
}

bool Membership::leads_group() {
    const std::lock_guard lock(mutex_);
    return record_.is_primary && (record_.promotion != 0 || !record_.members.empty());
}

network::Revocations Membership::revoked() {
    const std::lock_guard lock(mutex_);
    return record_.revoked;
}

bool Membership::is_keyholder(const std::string& fingerprint) {
    const std::lock_guard lock(mutex_);
    return record_.keyholders.contains(fingerprint);
}

std::set<std::string> Membership::addresses() {
    const std::lock_guard lock(mutex_);
    std::set<std::string> all{record_.named_primary};
    for (const auto& entry : record_.members) all.insert(entry.second.address);
    all.erase("");
    return all;
}

std::vector<std::string> Membership::primary_addresses() {
    const std::lock_guard lock(mutex_);
    const auto found = record_.members.find(record_.primary);
    const bool is_known = found != record_.members.end() && found->second.holds_authority;
    std::vector<std::string> all{is_known ? found->second.address : ""};
    if (record_.named_primary != all.front()) all.push_back(record_.named_primary);
    std::erase(all, "");
    return all;
}

v1::Notice Membership::notice() {
    v1::Notice notice;
    const std::lock_guard lock(mutex_);
    notice.set_promotion(record_.promotion);
    notice.set_primary(record_.primary);
    for (const std::string& fingerprint : record_.revoked.members) notice.add_revoked_members(fingerprint);
    notice.set_signer(identity_.fingerprint);
    return notice;
}

v1::MemberStatus Membership::status(bool holds_authority) {
    v1::MemberStatus status;
    status.set_tips(pack_tips(holdings_.tips()));
    const std::lock_guard lock(mutex_);
    if (holds_authority) record_.keyholders.insert(identity_.fingerprint);
    fill_member(*status.mutable_member(), record_.id,
                {identity_.name, identity_.fingerprint, identity_.address, holds_authority});
    status.set_promotion(record_.promotion);
    status.set_is_primary(record_.is_primary);
    status.set_has_lease(has_lease());
    status.set_health(emulator::encoded(health_));
    if (record_.followed) status.set_followed(*record_.followed);
    status.set_followed_tips(pack_tips(record_.tips));
    for (const auto& [id, member] : record_.members) {
        if (is_reachable(id)) fill_member(*status.add_members(), id, member);
    }
    for (const std::string& fingerprint : record_.revoked.clients) status.add_revoked_clients(fingerprint);
    for (const std::string& fingerprint : record_.keyholders) status.add_keyholders(fingerprint);
    return status;
}

void Membership::step_down(const std::string& reason) {
    if (!std::exchange(record_.is_primary, false)) return;
    lease_end_ = {};
    last_in_step_ = LeaseClock::now();
    follow_fault_ = "it has not reached the new primary yet";
    for (auto& entry : record_.members) entry.second.is_ahead = entry.second.has_diverged = false;
    log(Level::warning, "stepped-down", {{"reason", reason}});
}

void Membership::adopt(std::uint64_t promotion, const std::string& primary) {
    if (promotion <= record_.promotion) return;
    record_.promotion = promotion;
    record_.primary = printable(primary);
    step_down("promotion " + std::to_string(promotion) + " has made another member the primary");
}

void Membership::drop_revoked() {
    std::erase_if(record_.members,
                  [&](const auto& entry) { return record_.revoked.contains(entry.second.fingerprint); });
    std::erase_if(contacts_, [&](const auto& entry) { return !record_.members.contains(entry.first); });
}

void Membership::hear(const v1::Notice& notice) {
    const std::lock_guard lock(mutex_);
    if (record_.revoked.contains(notice.signer())) return;
    add_all(record_.revoked.members, notice.revoked_members());
    drop_revoked();
    adopt(notice.promotion(), notice.primary());
    publish();
}

void Membership::hear_of(const v1::Member& member) {
    const std::string id = printable(member.id());
    if (id == record_.id || record_.revoked.contains(member.fingerprint()) || record_.members.size() >= most_members)
        return;
    const auto known = record_.members.find(id);
    if (known == record_.members.end()) {
        record_.members[id] = {printable(member.name()), printable(member.fingerprint()), printable(member.address()),
                               member.holds_authority()};
    } else if (!is_reachable(id) && member.holds_authority()) {
        known->second.address = printable(member.address());
    }
}

// The authority's signature, or the operator's --primary, lets a member speak for the group. Without them it may be a
// thief with a member.pem, and speaks only for itself.
bool Membership::hear(const Report& report) {
    const v1::MemberStatus& status = report.status;
    const std::string id = printable(status.member().id());
    const std::lock_guard lock(mutex_);
    const bool is_trusted = report.is_signed || (status.is_answer() && report.address == record_.named_primary);
    const auto known = record_.members.find(id);
    const bool takes_anothers_place =
        known != record_.members.end() && !is_trusted &&
        (known->second.holds_authority || known->second.fingerprint != report.fingerprint);
    if (id == record_.id || record_.revoked.contains(report.fingerprint) || !(is_trusted || report.is_listed) ||
        takes_anothers_place)
        return false;
    if (known == record_.members.end()) {
        // The same certificate, in a home that has been made anew.
        std::erase_if(record_.members, [&](const auto& entry) {
            const bool is_gone = !is_reachable(entry.first) || entry.second.address == report.address;
            return entry.second.fingerprint == report.fingerprint && is_gone && (is_trusted || !is_starting_);
        });
        drop_revoked();
        if (record_.members.size() >= most_members) return false;
    }

    network::KnownMember& member = record_.members[id];
    Contact& contact = contacts_[id];
    if (status.is_answer() || !contact.is_address_good) member.address = report.address;
    member.name = printable(status.member().name());
    member.fingerprint = report.fingerprint;
    member.holds_authority = report.is_signed;
    member.promotion = status.promotion();
    member.is_excused = member.is_excused && status.promotion() < record_.promotion;
    contact = {std::max(contact.heard, report.sent), contact.is_address_good || status.is_answer(), is_trusted, status};

    if (report.is_signed) {
        record_.keyholders.insert(report.fingerprint);
        add_all(record_.keyholders, status.keyholders());
        add_all(record_.revoked.clients, status.revoked_clients());
        for (const v1::Member& other : status.members()) hear_of(other);
    }
    if (is_trusted) adopt(status.promotion(), status.is_primary() ? id : "");
    // Two can have one promotion if a home has been restored elsewhere. The one that is at work stays.
    if (is_trusted && status.is_primary() && status.has_lease() && status.promotion() == record_.promotion) {
        if (!has_lease() || id < record_.id) step_down("member " + in_quotes(member.name) + " is the primary already");
        if (!record_.is_primary) record_.primary = id;
    }
    publish();
    return true;
}

void Membership::note_silence(const std::string& address) {
    const std::lock_guard lock(mutex_);
    for (auto& [id, contact] : contacts_) {
        if (record_.members.at(id).address == address) contact.is_address_good = false;
    }
}

bool Membership::is_reachable(const std::string& id) const {
    const auto found = contacts_.find(id);
    return found != contacts_.end() && LeaseClock::now() - found->second.heard < std::chrono::seconds(4);
}

void Membership::promote() {
    const Tips tips = holdings_.look().tips;
    {
        const std::lock_guard lock(mutex_);
        if (record_.revoked.contains(identity_.fingerprint)) throw std::runtime_error(judge().reason);
        record_.promotion = std::max(record_.promotion + 1, static_cast<std::uint64_t>(wall_clock()));
        record_.is_primary = true;
        record_.primary = record_.id;
        record_.followed = record_.promotion;
        record_.tips = tips;
        for (auto& entry : record_.members) {
            entry.second.is_ahead = false;
            entry.second.is_excused = true;
        }
        publish();
    }
    save(true);
}

// A renewal is written only now and then, which can cost a lease its last tenth if the process is killed.
void Membership::save(bool must_be_exact) {
    const std::lock_guard saving(saving_);
    std::unique_lock lock(mutex_);
    // While it starts, it does not know yet.
    const bool takes_changes = record_.is_primary && (record_.members.empty() || judge().is_serving());
    const bool is_undecided = record_.is_primary && is_starting_;
    network::GroupRecord record = record_;
    record.lease_end = lease_end_ > LeaseClock::now() ? wall_clock() + (lease_end_ - LeaseClock::now()).count() : 0;
    lock.unlock();

    network::GroupRecord unrenewed = record;
    unrenewed.lease_end = saved_.lease_end;
    const std::int64_t renewal = record.lease_end - saved_.lease_end;
    const bool has_nothing_to_keep =
        saved_.id.empty() && record.is_primary && record.promotion == 0 && record.members.empty();
    const bool is_due =
        must_be_exact || unrenewed != saved_ || (!record.is_primary && std::abs(renewal) > lease_.count() / 10);
    try {
        if (!takes_changes && !is_undecided && !store_.is_follower())
            write_whole_file(store_.follower_mark(), {}, IfPresent::keep);
        if (takes_changes && !is_undecided) std::filesystem::remove(store_.follower_mark());
        if (is_due && !has_nothing_to_keep) {
            network::write_group_record(store_.home(), record);
            saved_ = std::move(record);
        }
    } catch (const std::runtime_error& error) {
        if (std::exchange(last_save_fault_, error.what()) != error.what())
            log(Level::error, "not-saved", {{"reason", error.what()}});
    }
}

} // namespace clhsm::server
