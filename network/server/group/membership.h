#pragma once

#include "clhsm.pb.h"
#include "network/server/condition.h"
#include "network/server/group/holdings.h"
#include "network/server/group/lease_clock.h"

namespace clhsm::server {

// What this member knows of its group, and the rules by which it may serve. docs/guides/groups.md gives their reasons.
// It sends nothing and waits for no one. Any number of threads may call it at once.
class Membership {
public:
    using Time = LeaseClock::time_point;

    // Who this member is. Without a member.pem it has no fingerprint, and stands alone.
    struct Identity {
        std::string name;
        std::string fingerprint;
        std::string authority; // its fingerprint
        std::string address;
    };

    // A status that has come from a member's certificate, and cannot be a copy of an old one.
    struct Report {
        const v1::MemberStatus& status;
        std::string fingerprint;
        std::string address;
        bool is_signed = false; // by the authority
        bool is_listed = false;
        Time sent; // or earlier
    };

    // A member to take changes or logs from.
    struct Source {
        std::string name;
        std::string address;
        Tips tips;
        bool is_serving_primary = false;
    };

    // Throws if the home has followed a primary, and neither it nor the settings know where one is.
    Membership(const Settings& settings, Identity identity, emulator::Store& store, Holdings& holdings,
               Metrics& metrics);

    // These take no lock.
    const std::string& name() const { return identity_.name; }
    bool has_lease() const { return LeaseClock::now() < serves_until_.load(); }
    LeaseClock::duration lease_left() const { return std::max(serves_until_.load() - LeaseClock::now(), {}); }
    std::uint64_t promotion() const { return promotion_; }

    Condition condition();
    bool is_primary();
    bool stands_alone();
    // Whether others follow it, or it has been promoted.
    bool leads_group();
    // True if it has not met its group before, and so cannot know whom to ask.
    bool is_new() const { return is_new_; }
    // True if the settings say so, and do not merely repeat those of an earlier promotion.
    bool wants_promotion();
    network::Revocations revoked();
    bool is_keyholder(const std::string& fingerprint);
    std::set<std::string> addresses();
    // Where to follow, best first.
    std::vector<std::string> primary_addresses();
    void report(Gauges& gauges);
    // The others hear of it with the next greeting.
    void set_health(admin::MemberHealth health);
    std::vector<admin::MemberHealth> health_of_all();
    // Those that answer, and may speak for the group.
    std::vector<Source> trusted_members();

    v1::Notice notice();
    v1::MemberStatus status(bool holds_authority);
    // `notice` has the authority's signature.
    void hear(const v1::Notice& notice);
    // False if it is not believed.
    bool hear(const Report& report);
    void note_silence(const std::string& address);

    // For a member that has been found equal to the primary, at `time`, under this promotion.
    void note_followed(std::uint64_t promotion, const Tips& tips, Time time, std::optional<LeaseClock::duration> most);
    // Also true of the primary.
    bool has_tried_to_follow();
    void note_not_followed(const std::string& reason, bool has_diverged);

    // For one thread. It compares this home with the others, renews a primary's lease and saves the record.
    void review();
    // Until this is called, it does not serve.
    void end_start();
    // Those that a new primary should take changes from. An old one takes them only from before its promotion.
    std::vector<Source> sources(bool is_for_promotion);
    // Throws if this member cannot be the primary. The second goes after the members have been told.
    void promote();
    void excuse_silent_members();
    void save(bool must_be_exact);

private:
    // What is known of a member in this run.
    struct Contact {
        Time heard{};
        bool is_address_good = false;
        bool is_trusted = false;
        v1::MemberStatus status;
    };

    static std::string fresh_id();
    // These need mutex_.
    void choose_role(const Settings& settings);
    void step_down(const std::string& reason);
    void adopt(std::uint64_t promotion, const std::string& primary);
    void drop_revoked();
    void hear_of(const v1::Member& member);
    void note_rollback(Time time);
    void compare_members(const std::map<std::string, Contact>& contacts);
    void renew_as_primary(const std::map<std::string, Contact>& contacts, Time checked);
    bool is_reachable(const std::string& id) const;
    Condition judge() const;
    void publish();

    const Identity identity_;
    const LeaseClock::duration lease_;
    const LeaseClock::duration heartbeat_;
    emulator::Store& store_;
    Holdings& holdings_;
    Metrics& metrics_;
    bool is_new_ = false;
    bool is_promotion_wanted_ = false;
    bool is_promotion_repeated_ = false;
    bool was_primary_ = false; // at its start

    std::atomic<Time> serves_until_{};
    std::atomic<std::uint64_t> promotion_{0};

    std::mutex mutex_;
    network::GroupRecord record_;
    std::map<std::string, Contact> contacts_;
    std::set<std::string> silent_; // as the log has it
    bool is_starting_ = true;
    Time lease_end_{};
    Time last_in_step_ = LeaseClock::now();
    admin::MemberHealth health_;
    Time rolled_back_{};
    std::optional<std::string> follow_fault_ = "it has not reached the primary yet";
    bool has_diverged_ = false;
    bool has_tried_to_follow_ = false;

    std::mutex saving_; // taken before mutex_
    network::GroupRecord saved_;
    std::string last_save_fault_;
};

} // namespace clhsm::server
