#pragma once

#include "emulator/settings/client_settings.h"
#include "network/address.h"
#include "network/client/link.h"
#include "network/client/tls.h"

namespace clhsm::remote {

// The servers that the settings name, where each stands, and the ways to them. Any number of threads may call it at
// once.
class Group {
public:
    struct Member {
        std::string target;
        std::shared_ptr<grpc::Channel> channel;
        // For a client whose home it is: for good, since it may be revoked, or because another is healthier.
        std::atomic<bool> is_withdrawn{false};
        std::atomic<bool> is_to_be_left{false};

        // These are the group's.
        std::optional<v1::Greeting> last_answer;
        std::uint64_t promotion = 0;
        bool is_silent = true;
    };
    using Members = std::vector<std::shared_ptr<Member>>;

    // It connects to none yet. Throws std::runtime_error if the settings are unusable.
    explicit Group(const emulator::ClientSettings& settings);

    bool has_several() const { return has_several_; }
    // After which a member counts as gone.
    Milliseconds silence() const { return silence_; }
    std::uint64_t promotion() const { return notices_->promotion(); }
    // With a name's addresses as they are now.
    std::vector<network::Address> addresses() const;
    // For messages.
    std::string describe(const Failure& failure) const;

    // Asks each where it stands. In a hurry, it waits only a little longer for the rest than for most.
    void survey(
        Deadline deadline, bool is_in_a_hurry, const std::function<bool()>& is_ending = [] { return false; });
    // For one thread, since it may wait for a name server.
    void look_up_names();

    // The one that says that it is, or else the one that the settings name.
    std::shared_ptr<Member> primary();
    // Whether that one does not say so, and another is still to be heard.
    bool doubts_primary();
    // For a home, best first.
    Members candidates(bool wants_primary);
    bool has_heard_any();

    // To whichever member is healthy.
    std::shared_ptr<Link> any();
    std::unique_ptr<Link> link_to(const std::string& target);

private:
    // These need mutex_.
    void connect();
    void list_members(const std::vector<network::Address>& addresses);
    bool is_unfit(const Member& member) const;
    void draw_conclusions();

    std::vector<network::Address> servers_;
    network::Address named_primary_;
    bool has_several_ = false;
    Milliseconds silence_{};
    std::string target_of_all_;
    std::optional<network::Credentials> own_;
    std::shared_ptr<Notices> notices_;
    Clock::time_point next_look_up_;

    std::mutex mutex_;
    std::shared_ptr<grpc::ChannelCredentials> credentials_;
    std::vector<network::Address> addresses_;
    Members members_; // the first is the one that the settings name as the primary
    std::shared_ptr<Member> primary_;
    std::shared_ptr<Link> any_;
};

} // namespace clhsm::remote
