#include "network/server/group/greeter.h"

#include "network/server/log.h"
#include "network/trust/authority.h"
#include "support/whole_file.h"

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;

constexpr auto greeting_patience = 2s;

std::uint64_t clock_reading() { return static_cast<std::uint64_t>(LeaseClock::now().time_since_epoch().count()); }

Membership::Time time_of_reading(std::uint64_t reading) {
    return Membership::Time(LeaseClock::duration(std::min<std::uint64_t>(reading, INT64_MAX)));
}

// gRPC names a peer as ipv4:192.0.2.1:5000, or ipv6:%5B2001:db8::1%5D:5000.
std::string address_of_caller(const std::string& advertised, std::string peer) {
    const std::string anywhere = "0.0.0.0:";
    if (!advertised.starts_with(anywhere)) return printable(advertised);
    for (const auto& [escape, bracket] : {std::pair("%5B", "["), {"%5D", "]"}}) {
        if (const std::size_t at = peer.find(escape); at != std::string::npos) peer.replace(at, 3, bracket);
    }
    const std::size_t host = peer.find(':') + 1;
    return printable(peer.substr(host, peer.rfind(':') + 1 - host) + advertised.substr(anywhere.size()));
}

} // namespace

Greeter::Greeter(const Settings& settings, const std::optional<network::Credentials>& own, Membership& membership,
                 Accounts& accounts, Lockouts& lockouts, Peers& peers)
    : home_(settings.home),
      period_(settings.heartbeat()),
      authority_pem_(own ? own->authority : ""),
      authority_(network::parse_certificate(authority_pem_)),
      membership_(membership),
      accounts_(accounts),
      lockouts_(lockouts),
      peers_(peers) {
    load_authority();
}

bool Greeter::holds_authority() {
    const std::lock_guard lock(mutex_);
    return authority_key_ != nullptr;
}

void Greeter::load_authority() try {
    const std::filesystem::path file = network::authority_file(home_);
    const std::lock_guard lock(mutex_);
    if (const auto state = stamp_of_file(file); std::exchange(authority_file_state_, state) == state) return;
    authority_key_.reset();
    notice_.Clear();
    if (!authority_ || !std::filesystem::exists(file)) return;
    const network::Credentials authority = network::Credentials::read(file);
    if (authority.certificate != authority_pem_)
        throw std::runtime_error("authority.pem is not the one that issued member.pem");
    authority_key_ = network::parse_private_key(authority.key);
} catch (const std::runtime_error& error) {
    log(Level::error, "no-authority", {{"reason", error.what()}});
}

void Greeter::take_authority(const std::string& text) {
    if (network::Credentials::parse(text, "the authority").certificate != authority_pem_) return;
    write_whole_file(network::authority_file(home_), bytes_of(text), IfPresent::keep);
    load_authority();
}

v1::Signed Greeter::sign(const char* purpose, const google::protobuf::MessageLite& body) {
    v1::Signed statement;
    statement.set_body(body.SerializeAsString());
    std::unique_lock lock(mutex_);
    const std::shared_ptr<EVP_PKEY> key = authority_key_;
    lock.unlock();
    if (key) statement.set_signature(network::sign_statement(*key, purpose, statement.body()));
    return statement;
}

bool Greeter::is_signed(const char* purpose, const v1::Signed& statement) const {
    return authority_ && network::is_statement_of(*authority_, purpose, statement.body(), statement.signature());
}

// It is signed once, so that clients check it once.
v1::Signed Greeter::notice() {
    const v1::Notice now = membership_.notice();
    if (const std::lock_guard lock(mutex_);
        notice_.body() == now.SerializeAsString() && notice_.signature().empty() == !authority_key_)
        return notice_;
    const v1::Signed made = sign("notice", now);
    const std::lock_guard lock(mutex_);
    return notice_ = made;
}

v1::Signed Greeter::status(std::uint64_t echo, bool is_answer) {
    v1::MemberStatus status = membership_.status(holds_authority());
    status.set_clock(clock_reading());
    status.set_echo(echo);
    status.set_is_answer(is_answer);
    status.set_wrong_pins(lockouts_.text());
    return sign("status", status);
}

void Greeter::take_notice(const v1::Signed& notice) {
    v1::Notice read;
    if (is_signed("notice", notice) && read.ParseFromString(notice.body())) membership_.hear(read);
}

bool Greeter::take_status(const v1::Signed& whole, const v1::MemberStatus& status, const std::string& fingerprint,
                          const std::string& address) {
    const Membership::Time sent = time_of_reading(status.echo());
    const Membership::Time now = LeaseClock::now();
    if (sent < std::max(start_, now - 2 * greeting_patience) || sent > now ||
        status.member().fingerprint() != fingerprint)
        return false;
    const std::shared_ptr<Account> account = accounts_.find_or_reload(fingerprint);
    const bool is_listed = account && account->is_member() && !account->is_revoked();
    if (!membership_.hear({status, fingerprint, address, is_signed("status", whole), is_listed, sent})) return false;
    membership_.save(false); // before the member follows, so that a restart asks it
    lockouts_.merge(network::WrongPins::parse(status.wrong_pins()));
    return true;
}

// Anyone whom TLS has let in gets the notice: a revoked member learns from it that it must stop.
void Greeter::answer(const v1::Greeting& greeting, v1::Greeting& reply) {
    take_notice(greeting.notice());
    *reply.mutable_notice() = notice();
    reply.set_is_primary(membership_.leads_group());
}

void Greeter::answer_member(grpc::ServerContext& context, const v1::Greeting& greeting, v1::Greeting& reply) {
    const std::string certificate = certificate_in(context.auth_context());
    const std::string fingerprint = network::fingerprint_of(certificate);
    const std::shared_ptr<Account> account = accounts_.find(fingerprint);
    v1::MemberStatus theirs;
    if (!(account ? account->is_member() : network::is_for_member(certificate)) ||
        membership_.revoked().contains(fingerprint) || !theirs.ParseFromString(greeting.status().body()) ||
        theirs.is_answer())
        return;
    const bool is_believed = take_status(greeting.status(), theirs, fingerprint,
                                         address_of_caller(theirs.member().address(), context.peer()));
    *reply.mutable_status() = status(theirs.clock(), true);

    // Once for each certificate, so that a member.pem which is stolen later does not bring the authority with it.
    if (is_believed && membership_.has_lease() && holds_authority() && !membership_.is_keyholder(fingerprint)) {
        reply.set_authority(network::Credentials::read(network::authority_file(home_)).text());
        log(Level::info, "authority-shared", {{"member", theirs.member().name()}});
    }
}

// Returns whether the other has to hear more at once.
bool Greeter::greet(const std::string& address, Dialer& dialer) {
    v1::Greeting greeting;
    v1::Greeting reply;
    v1::MemberStatus theirs;
    const bool is_fresh = LeaseClock::now() - dialer.last_answer < greeting_patience;
    *greeting.mutable_notice() = notice();
    *greeting.mutable_status() = status(dialer.echo, false);
    Peers::Call call(peers_, address, greeting_patience);
    if (!call.stub.Greet(&call.context, greeting, &reply).ok()) throw std::runtime_error("it does not answer");
    take_notice(reply.notice());
    const std::string fingerprint = network::fingerprint_of(certificate_in(call.context.auth_context()));
    if (!theirs.ParseFromString(reply.status().body()) || !theirs.is_answer() ||
        !take_status(reply.status(), theirs, fingerprint, address))
        throw std::runtime_error("it is no member of this group");
    dialer.echo = theirs.clock();
    dialer.last_answer = LeaseClock::now();
    const bool is_given_authority = !reply.authority().empty() && !holds_authority();
    if (is_given_authority) take_authority(reply.authority());
    return !is_fresh || is_given_authority;
}

void Greeter::tend() {
    load_authority();
    const std::set<std::string> addresses = membership_.addresses();
    std::vector<std::shared_ptr<Dialer>> ended; // joined after the lock is given up
    const std::lock_guard lock(mutex_);
    std::erase_if(dialers_, [&](const auto& entry) {
        if (!addresses.contains(entry.first)) ended.push_back(entry.second);
        return !addresses.contains(entry.first);
    });
    peers_.keep_only(addresses);
    for (const std::string& address : addresses) {
        if (dialers_.contains(address)) continue;
        Dialer& dialer = *(dialers_[address] = std::make_shared<Dialer>());
        dialer.thread.emplace([this, address, &dialer] {
            try {
                for (int turn = 0; turn < 3 && greet(address, dialer);) turn++;
                dialer.has_answered = true;
            } catch (const std::exception&) { // the metrics show it, and the log once that ends the lease
                dialer.has_answered = false;
                membership_.note_silence(address);
            }
            return period_;
        });
    }
}

void Greeter::greet_all(bool is_in_a_hurry) {
    std::vector<std::pair<std::shared_ptr<Dialer>, std::uint64_t>> asked;
    {
        const std::lock_guard lock(mutex_);
        for (const auto& entry : dialers_) {
            if (!is_in_a_hurry || entry.second->has_answered)
                asked.emplace_back(entry.second, entry.second->thread->wake());
        }
    }
    const auto end = std::chrono::steady_clock::now() + (is_in_a_hurry ? 500ms : greeting_patience);
    for (const auto& [dialer, number] : asked) dialer->thread->wait_for(number, end);
}

Greeter::~Greeter() {
    std::unique_lock lock(mutex_);
    const auto ended = std::exchange(dialers_, {});
    lock.unlock();
}

} // namespace clhsm::server
