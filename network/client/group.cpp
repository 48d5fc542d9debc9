#include "network/client/group.h"

#include "clhsm/luna.h"
#include "network/client/greetings.h"
#include "support/text.h"

#include <random>

namespace clhsm::remote {

using network::Address;

Group::Group(const emulator::ClientSettings& settings, std::function<void()> on_surplus) {
    if (settings.servers.size() > CK_HA_MAX_MEMBERS) throw std::runtime_error("a group has at most 32 servers");
    for (const std::string& server : settings.servers) servers_.push_back(Address::parse(server));
    named_primary_ = settings.primary.empty() ? servers_.front() : Address::parse(settings.primary);
    const bool is_local = named_primary_.is_local();
    if (std::any_of(servers_.begin(), servers_.end(), [&](const Address& one) { return one.is_local() != is_local; }))
        throw std::runtime_error("the servers must all be on Unix sockets, or all on TCP");
    if (!is_local && settings.certificate.empty()) {
        throw std::runtime_error(
            "TCP needs a certificate from `clhsm client issue`; name its file in "
            "CLHSM_CLIENT_CERT, or as certificate under [client] in clhsm.toml");
    }
    if (!is_local) own_ = network::Credentials::read(settings.certificate);
    notices_ = std::make_shared<Notices>(own_, settings.home);

    addresses_ = addresses();
    has_several_ = addresses_.size() > 1 || named_primary_.text() != servers_.front().text();
    lines_ = {own_ ? network::make_tls_context(*own_, network::Side::client) : nullptr,
              [notices = notices_](const std::string& fingerprint) { return notices->admit(fingerprint); },
              // With nowhere else to go, nothing is gained by giving a member up early.
              has_several_ ? settings.failover : std::max(settings.failover, 6 * settings.timeout),
              std::move(on_surplus)};
    connect();
}

// None of the connections so far is used again.
void Group::connect() {
    for (const std::shared_ptr<Member>& member : std::exchange(members_, {})) member->is_withdrawn = true;
    list_members(addresses_);
    primary_ = members_.front();
}

void Group::list_members(const std::vector<Address>& addresses) {
    const Members before = std::exchange(members_, {});
    const auto add = [&](const Address& address) -> Member& {
        const std::string text = address.text();
        if (const auto added = std::ranges::find(members_, text, &Member::address); added != members_.end())
            return **added;
        if (const auto known = std::ranges::find(before, text, &Member::address); known != before.end())
            return *members_.emplace_back(*known);
        Member& member = *members_.emplace_back(std::make_shared<Member>());
        member.address = text;
        member.link = std::make_shared<Link>(address, lines_);
        return member;
    };
    add(named_primary_).is_listed = false;
    for (const Address& address : addresses) add(address).is_listed = true;
    choose_rotation();
}

std::vector<Address> Group::addresses() const {
    std::vector<Address> all;
    for (const Address& server : servers_) {
        const std::vector<Address> found = server.resolved();
        if (found.size() > 1) all.insert(all.end(), found.begin(), found.end());
        if (found.size() <= 1) all.push_back(server);
    }
    return all;
}

void Group::look_up_names() {
    std::unique_lock lock(mutex_);
    if (!has_several_ || Clock::now() < next_look_up_ || std::ranges::none_of(members_, &Member::is_silent)) return;
    lock.unlock();
    std::vector<Address> found = addresses();
    next_look_up_ = Clock::now() + std::chrono::seconds(5);
    lock.lock();
    list_members(addresses_ = std::move(found));
}

std::string Group::describe(const Failure& failure) const {
    const std::string name = in_quotes(named_primary_.text());
    const std::string who = has_several_ ? "the group of " + name : name;
    if (failure.kind == Failure::refused) return who + " refuses this client: " + failure.text;
    if (failure.kind == Failure::busy) return who + " is busy: " + failure.text;
    if (failure.kind == Failure::unknown) return who + " does not serve: " + failure.text;
    return who + " cannot be reached" + (named_primary_.is_local() ? "" : ", or the certificate is not from there") +
           ": " + failure.text;
}

void Group::survey(Deadline deadline, bool is_in_a_hurry, const std::function<bool()>& is_ending) {
    if (!is_surveyed()) return;
    std::unique_lock lock(mutex_);
    const Members asked = members_;
    Greetings greetings;
    for (const std::shared_ptr<Member>& member : asked) {
        v1::Greeting& greeting = greetings.emplace_back(member->link, v1::Greeting()).second;
        // An old primary may hear of its successor in no other way.
        if (member->promotion < promotion()) *greeting.mutable_notice() = notices_->latest();
    }
    lock.unlock();

    std::size_t answers = 0;
    Deadline enough = Deadline::max();
    bool has_reconnected = false;
    const auto take = [&](std::size_t place, const v1::Greeting* answer) {
        const std::uint64_t its_promotion = answer != nullptr ? notices_->take(answer->notice()) : 0;
        if (answer != nullptr && ++answers == asked.size() / 2 + 1 && is_in_a_hurry)
            enough = Clock::now() + Milliseconds(100);
        const std::lock_guard taking(mutex_);
        Member& member = *asked[place];
        member.is_silent = answer == nullptr;
        member.has_failed = false;
        if (answer != nullptr) std::tie(member.last_answer, member.promotion) = std::tie(*answer, its_promotion);
        if (notices_->must_reconnect()) {
            connect();
            has_reconnected = true;
        }
        draw_conclusions();
    };
    greet_all(greetings, deadline, take, [&] { return Clock::now() >= enough || is_ending(); });
    if (has_reconnected) survey(deadline, is_in_a_hurry, is_ending);
}

bool Group::is_unfit(const Member& member) const {
    return member.last_answer && (!member.last_answer->is_serving() || member.promotion < promotion());
}

void Group::draw_conclusions() {
    const auto claim_of = [&](const Member& member) {
        const bool claims = member.last_answer && member.last_answer->is_primary() && member.promotion == promotion();
        return std::pair(claims, claims && !member.is_silent && !is_unfit(member));
    };
    const bool has_fit =
        std::ranges::any_of(members_, [&](const auto& member) { return !member->is_silent && !is_unfit(*member); });
    for (const std::shared_ptr<Member>& member : members_) {
        if (claim_of(*member) > claim_of(*primary_)) primary_ = member;
        member->is_to_be_left = has_fit && !member->is_silent && is_unfit(*member);
    }
    choose_rotation();
}

void Group::choose_rotation() {
    Members healthy = members_;
    std::erase_if(healthy, [&](const std::shared_ptr<Member>& member) {
        return has_several_ && (!member->is_listed || member->is_silent || member->has_failed || is_unfit(*member));
    });
    const std::lock_guard lock(rotation_mutex_);
    rotation_.swap(healthy);
}

std::shared_ptr<Group::Member> Group::primary() {
    const std::lock_guard lock(mutex_);
    return primary_;
}

bool Group::doubts_primary() {
    const std::lock_guard lock(mutex_);
    return primary_->last_answer && !primary_->last_answer->is_primary() &&
           std::ranges::any_of(members_, &Member::is_silent);
}

Group::Members Group::candidates(bool wants_primary) {
    const std::lock_guard lock(mutex_);
    Members all = members_;
    // So that the clients of a member that has gone spread over the rest.
    if (has_several_) std::shuffle(all.begin(), all.end(), std::random_device());
    std::ranges::stable_sort(all, {}, [&](const std::shared_ptr<Member>& member) {
        const bool is_other = member != primary_;
        return std::tuple(is_other || !wants_primary, is_unfit(*member) && !member->is_silent, is_other,
                          member->is_silent);
    });
    return all;
}

bool Group::has_heard_any() {
    const std::lock_guard lock(mutex_);
    return !std::ranges::all_of(members_, &Member::is_silent);
}

std::shared_ptr<Group::Member> Group::any() {
    const std::shared_lock lock(rotation_mutex_);
    if (rotation_.empty()) return nullptr;
    return rotation_[rotation_.size() == 1 ? 0 : turn_++ % rotation_.size()];
}

void Group::pass_over(Member& member) {
    const std::lock_guard lock(mutex_);
    member.has_failed = true;
    choose_rotation();
}

bool Group::close_surplus() {
    std::unique_lock lock(mutex_);
    const Members all = members_;
    lock.unlock();
    bool has_more = false;
    for (const std::shared_ptr<Member>& member : all) has_more |= member->link->lines().close_surplus();
    return has_more;
}

} // namespace clhsm::remote
