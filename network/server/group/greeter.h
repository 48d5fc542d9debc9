#pragma once

#include "network/server/group/membership.h"
#include "network/server/group/peers.h"
#include "network/server/lockouts.h"
#include "support/periodic.h"

namespace clhsm::server {

// Trades greetings with the other members, and answers clients'. Any number of threads may call it at once.
class Greeter {
public:
    Greeter(const Settings& settings, const std::optional<network::Credentials>& own, Membership& membership,
            Accounts& accounts, Lockouts& lockouts, Peers& peers);
    Greeter(const Greeter&) = delete;
    Greeter& operator=(const Greeter&) = delete;
    ~Greeter();

    bool holds_authority();
    void answer(const v1::Greeting& greeting, v1::Greeting& reply);
    // After that, for a greeting that has a status.
    void answer_member(grpc::ServerContext& context, const v1::Greeting& greeting, v1::Greeting& reply);

    // For one thread: greets each member that is known now, from now on.
    void tend();
    // Greets all at once, and waits for their answers. In a hurry it does not wait for those that were silent.
    void greet_all(bool is_in_a_hurry);

private:
    struct Dialer {
        std::uint64_t echo = 0;
        Membership::Time last_answer{};
        std::atomic<bool> has_answered{false};
        std::optional<Periodic> thread;
    };

    v1::Signed sign(const char* purpose, const google::protobuf::MessageLite& body);
    bool is_signed(const char* purpose, const v1::Signed& statement) const;
    v1::Signed notice();
    v1::Signed status(std::uint64_t echo, bool is_answer);
    void take_notice(const v1::Signed& notice);
    bool take_status(const v1::Signed& whole, const v1::MemberStatus& status, const std::string& fingerprint,
                     const std::string& address);
    void load_authority();
    void take_authority(const std::string& text);
    bool greet(const std::string& address, Dialer& dialer);

    std::filesystem::path home_;
    Periodic::Pause period_;
    std::string authority_pem_; // its certificate
    network::Certificate authority_;
    Membership& membership_;
    Accounts& accounts_;
    Lockouts& lockouts_;
    Peers& peers_;
    const Membership::Time start_ = LeaseClock::now();

    std::mutex mutex_;
    std::array<std::int64_t, 4> authority_file_state_{};
    std::shared_ptr<EVP_PKEY> authority_key_;
    v1::Signed notice_;
    std::map<std::string, std::shared_ptr<Dialer>> dialers_; // by address
};

} // namespace clhsm::server
