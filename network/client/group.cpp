#include "network/client/group.h"

#include "clhsm/luna.h"
#include "network/channel.h"
#include "support/text.h"

namespace clhsm::remote {

using network::Address;

Group::Group(const emulator::ClientSettings& settings) {
    network::speed_up_locks();
    if (settings.servers.size() > CK_HA_MAX_MEMBERS) throw std::runtime_error("a group has at most 32 servers");
    for (const std::string& server : settings.servers) servers_.push_back(Address::parse(server));
    primary_ = settings.primary.empty() ? servers_.front() : Address::parse(settings.primary);
    const bool is_local = primary_.is_local();
    if (std::any_of(servers_.begin(), servers_.end(), [&](const Address& one) { return one.is_local() != is_local; }))
        throw std::runtime_error("the servers must all be on Unix sockets, or all on TCP");
    if (!is_local && settings.certificate.empty()) {
        throw std::runtime_error(
            "TCP needs a certificate from `clhsm client issue`; name its file in "
            "CLHSM_CLIENT_CERT, or as certificate under [client] in clhsm.toml");
    }
    credentials_ = is_local ? grpc::InsecureChannelCredentials()
                            : network::channel_credentials(network::Credentials::read(settings.certificate));

    has_several_ = servers_.size() > 1 || primary_.text() != servers_.front().text() || primary_.resolved().size() > 1;
    // With nowhere else to go, nothing is gained by giving a member up early. A crowd that did would swamp a busy
    // server with pings, and then with handshakes.
    silence_ = has_several_ ? settings.failover : std::max(settings.failover, 6 * settings.timeout);
    to_primary_ = network::make_channel(primary_.target(), credentials_, silence_, false);
    any_ = has_several_ ? std::make_unique<Link>(
                              network::make_channel(group_target(servers_), credentials_, silence_, true), true)
                        : link_to_primary();
}

std::vector<Address> Group::members() const {
    std::vector<Address> all;
    for (const Address& server : servers_) {
        const std::vector<Address> found = server.resolved();
        if (found.size() > 1) all.insert(all.end(), found.begin(), found.end());
        if (found.size() <= 1) all.push_back(server);
    }
    return all;
}

std::string Group::describe(const Failure& failure) const {
    const std::string who = has_several_ ? "the group of " + in_quotes(primary_.text()) : in_quotes(primary_.text());
    if (failure.kind == Failure::refused) return who + " refuses this client: " + failure.text;
    if (failure.kind == Failure::busy) return who + " is busy: " + failure.text;
    return who + " cannot be reached" + (primary_.is_local() ? "" : ", or the certificate is not from there") + ": " +
           failure.text;
}

std::unique_ptr<Link> Group::link_to_primary() const { return std::make_unique<Link>(to_primary_, false); }

std::unique_ptr<Link> Group::link_to(const std::string& target) const {
    return std::make_unique<Link>(network::make_channel(target, credentials_, silence_, false), false);
}

} // namespace clhsm::remote
