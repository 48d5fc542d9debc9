#pragma once

#include "emulator/settings/client_settings.h"
#include "network/client/link.h"
#include "network/client/notices.h"
#include "support/striped.h"

namespace clhsm::remote {

// The servers that the settings name, where each stands, and the ways to them. Any number of threads may call it at
// once.
class Group {
public:
    struct Member {
        std::string address;
        std::shared_ptr<Link> link;
        // For a client whose home it is: for good, since it may be revoked, or because another is healthier.
        std::atomic<bool> is_withdrawn{false};
        std::atomic<bool> is_to_be_left{false};

        // These are the group's.
        std::optional<v1::Greeting> last_answer;
        std::uint64_t promotion = 0;
        bool is_silent = true;
        bool is_listed = false;  // among the servers, and not only as the primary
        bool has_failed = false; // a call, since its last answer to a greeting
    };
    using Members = std::vector<std::shared_ptr<Member>>;

    // It connects to none yet. Throws std::runtime_error if the settings are unusable. `on_surplus` asks for
    // `close_surplus` to be called in a while.
    Group(const emulator::ClientSettings& settings, std::function<void()> on_surplus);

    bool has_several() const { return has_several_; }
    // After which a member counts as gone.
    Milliseconds silence() const { return lines_.silence; }
    // A lone server on a Unix socket has no news that a client needs.
    bool is_surveyed() const { return has_several_ || own_; }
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

    // The healthy members in turn. Null if there is none.
    std::shared_ptr<Member> any();
    // Leaves it out of those until it has answered a greeting again.
    void pass_over(Member& member);
    Link link_to(const network::Address& address) const { return {address, lines_}; }
    // True while any member has more connections than one.
    bool close_surplus();

private:
    // These need mutex_.
    void connect();
    void list_members(const std::vector<network::Address>& addresses);
    bool is_unfit(const Member& member) const;
    void draw_conclusions();
    void choose_rotation();

    std::vector<network::Address> servers_;
    network::Address named_primary_;
    bool has_several_ = false;
    LineSettings lines_;
    std::optional<network::Credentials> own_;
    std::shared_ptr<Notices> notices_;
    Clock::time_point next_look_up_;

    std::mutex mutex_;
    std::vector<network::Address> addresses_;
    Members members_; // the first is the one that the settings name as the primary
    std::shared_ptr<Member> primary_;

    ReadMostlyMutex rotation_mutex_; // taken after mutex_
    Members rotation_;
    std::atomic<std::size_t> turn_{0};
};

} // namespace clhsm::remote
