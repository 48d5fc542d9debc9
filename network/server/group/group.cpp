#include "network/server/group/group.h"

#include "network/server/log.h"
#include "network/trust/authority.h"
#include "support/patience.h"
#include "support/whole_file.h"

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;

const network::Address* first_on_tcp(const Settings& settings) {
    const auto found = std::ranges::find_if_not(settings.listen, &network::Address::is_local);
    return found != settings.listen.end() ? &*found : nullptr;
}

// A server on Unix sockets alone can do without.
std::optional<network::Credentials> read_member_file(const Settings& settings) try {
    const std::filesystem::path file = network::member_file(settings.home);
    if (!std::filesystem::exists(file)) {
        throw std::runtime_error("TCP needs " + in_quotes(file.string()) +
                                 "; the first `clhsm client issue` makes it, and with --member one for another member");
    }
    network::Credentials own = network::Credentials::read(file);
    if (!network::is_for_member(own.certificate))
        throw std::runtime_error(in_quotes(file.string()) + " is a client's; issue one with --member");
    return own;
} catch (const std::runtime_error&) {
    if (settings.primary || first_on_tcp(settings) != nullptr) throw;
    return std::nullopt;
}

Membership::Identity identity_of(const Settings& settings, const std::optional<network::Credentials>& own) {
    if (!own) return {};
    std::optional<network::Address> address = settings.advertised;
    if (const network::Address* listener = first_on_tcp(settings); !address && listener != nullptr) address = *listener;
    if (address && address->host == "[::]") address->host = "0.0.0.0";
    return {network::name_in(own->certificate), network::fingerprint_of(own->certificate),
            network::fingerprint_of(own->authority), address ? address->text() : ""};
}

} // namespace

Group::Group(const Settings& settings, emulator::Store& store, Accounts& accounts, Lockouts& lockouts, Metrics& metrics)
    : home_(settings.home),
      period_(std::min(100ms, settings.heartbeat())),
      accounts_(accounts),
      lockouts_(lockouts),
      credentials_(read_member_file(settings)),
      holdings_(store, accounts),
      membership_(settings, identity_of(settings, credentials_), store, holdings_, metrics),
      greeter_(settings, credentials_, membership_, accounts, lockouts, peers_),
      logs_(store, membership_, peers_),
      follower_(settings, membership_, holdings_, peers_, logs_) {
    std::filesystem::remove(network::promotion_request_file(home_)); // it was meant for an earlier server
    lockouts.on_attempt([this] { greeter_.greet_all(true); });
    lockouts.keep_file();
    review();
}

Group::~Group() {
    peers_.close();
    copying_.reset();
    taking_.reset();
    reviewing_.reset();
    following_.reset();
    membership_.save(true);
}

void Group::review() {
    membership_.review();
    accounts_.revoke(membership_.revoked());
}

void Group::join(const IdleWatch& idle) {
    for (std::set<std::string> asked; asked != membership_.addresses();) { // one may name others
        asked = membership_.addresses();
        greeter_.tend();
        greeter_.greet_all(false);
    }
    // A home from a backup may not know where its members are. They call it within two seconds.
    const auto has_heard_all = [&] {
        Gauges heard;
        membership_.report(heard);
        const auto listed =
            std::ranges::count_if(accounts_.list()->registry.clients,
                                  [](const network::Registration& one) { return one.is_member && !one.is_revoked; });
        return std::ranges::count_if(heard.members, &Gauges::Member::is_reachable) + 1 >= listed;
    };
    if (membership_.is_new() && membership_.is_primary() && credentials_) keep_trying(2500ms, 10ms, has_heard_all);

    if (membership_.wants_promotion()) promote();
    following_.emplace([this, &idle] { return idle.pause_for(follower_.follow()); });
    take_newer_changes();
    review();
    keep_trying(3s, 5ms, [&] { return membership_.has_tried_to_follow(); });
    membership_.end_start();
    review();
    reviewing_.emplace([this, &idle] { return idle.pause_for(tend()); });
    copying_.emplace([this, &idle] { return idle.pause_for(copy_logs()); });
    taking_.emplace([this, &idle] {
        answer_promotion_request();
        take_newer_changes();
        return idle.pause_for(100ms);
    });
}

void Group::wake() {
    for (std::optional<Periodic>* thread : {&following_, &reviewing_, &taking_, &copying_}) (*thread)->wake();
}

// It first takes what the others have, so that a promotion loses only what no member within reach holds.
void Group::promote() {
    if (membership_.stands_alone()) throw std::runtime_error("it is the primary already, and knows of no other member");
    greeter_.greet_all(false);
    holdings_.look();
    for (const Membership::Source& source : membership_.sources(true)) {
        const std::string fault = follower_.take_newer(source);
        if (source.is_serving_primary && !fault.empty()) {
            throw std::runtime_error("it is not promoted, since the primary " + in_quotes(source.name) +
                                     " is serving, and its changes cannot be taken: " + fault +
                                     "; stop it first if they are to be given up");
        }
    }
    if (const Tips tips = holdings_.look().tips; tips.size() == tips.count(network::registry_slot))
        throw std::runtime_error("it is not promoted, since it holds no partition");
    membership_.promote();
    greeter_.greet_all(false);
    membership_.excuse_silent_members();
}

void Group::answer_promotion_request() try {
    if (!std::filesystem::remove(network::promotion_request_file(home_))) return;
    std::string refusal;
    try {
        promote();
        keep_trying(2s, 5ms, [&] { return membership_.has_lease(); });
        membership_.save(false);
    } catch (const std::runtime_error& error) {
        refusal = error.what();
        log(Level::error, "not-promoted", {{"reason", refusal}});
    }
    write_whole_file(network::promotion_answer_file(home_), bytes_of(refusal), IfPresent::replace);
} catch (const std::exception&) { // the command gives up by itself
}

// The old primary may come back with changes that had reached no one else.
void Group::take_newer_changes() {
    for (const Membership::Source& source : membership_.sources(false)) {
        auto& [tips, time] = tried_[source.address];
        if (tips == source.tips && LeaseClock::now() - time < 100 * period_) continue;
        tips = source.tips;
        time = LeaseClock::now();
        if (follower_.take_newer(source).empty()) log(Level::warning, "changes-recovered", {{"member", source.name}});
    }
}

// A long log comes in pieces, and leaves the store free for half of the time.
Periodic::Pause Group::copy_logs() {
    const Membership::Time start = LeaseClock::now();
    bool has_more = false;
    for (const Membership::Source& source : membership_.trusted_members())
        has_more |= logs_.pull(source.address, source.is_serving_primary);
    return has_more ? std::min(LeaseClock::now() - start, 5 * period_) : 5 * period_;
}

Periodic::Pause Group::tend() try {
    review();
    greeter_.tend();
    lockouts_.keep_file();
    if (const std::uint64_t now = membership_.promotion(); std::exchange(known_promotion_, now) != now)
        following_->wake();
    const bool misses_authority = credentials_ && !greeter_.holds_authority() &&
                                  membership_.is_keyholder(network::fingerprint_of(credentials_->certificate));
    if (!std::exchange(has_missed_authority_, misses_authority) && misses_authority) {
        log(Level::warning, "no-authority",
            {{"reason",
              "this member.pem has been given the authority's key before, in this home or another. Without it, a "
              "promotion here is not followed by itself; copy authority.pem from another member, or issue a new "
              "member.pem"}});
    }
    return period_;
} catch (const std::exception& error) {
    log(Level::error, "out-of-step", {{"reason", error.what()}});
    return 1s;
}

} // namespace clhsm::server
