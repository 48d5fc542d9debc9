#pragma once

#include "network/client/application_state.h"
#include "network/client/group.h"
#include "network/client/workers.h"
#include "support/periodic.h"

#include <shared_mutex>

namespace clhsm::remote {

// While one lives, this thread's requests share one timeout, which began with it.
class CallTimer {
public:
    CallTimer();
    CallTimer(const CallTimer&) = delete;
    CallTimer& operator=(const CallTimer&) = delete;
    ~CallTimer();

private:
    Clock::time_point outer_start_;
};

// What AllocateBuffer has given out.
struct Buffers {
    std::mutex mutex;
    std::map<void*, Secret> by_start;
};

// Sends each request where it belongs, and again if a member fails. clhsm.proto explains homes and portable requests.
// What gets no answer within the timeout throws CKR_DEVICE_ERROR or CKR_CLHSM_BUSY. Any number of threads may call it
// at once.
class Client {
public:
    // Throws if no server can be reached now.
    explicit Client(emulator::ClientSettings settings);
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client();

    const emulator::ClientSettings& settings() const { return settings_; }
    Group& group() { return group_; }
    ApplicationState& state() { return state_; }
    Buffers& buffers() { return buffers_; }
    // Of batches that have been submitted, and are not done.
    std::atomic<std::size_t>& submitted_items() { return submitted_items_; }
    Workers& workers() { return *workers_; }
    // The most data that one request can carry.
    std::size_t most_data() const { return most_data_; }

    // At home.
    Reply ask(Request& request);
    // On the primary, and never twice.
    Reply change_store(Request& request);
    // On any member if it can be, and otherwise at home.
    Reply operate(const RemoteSession* session, const Purpose& purpose, Request& request);
    // What an Init would answer. `request` is sent only if such an Init has not been accepted before.
    Reply check(const RemoteSession* session, const Purpose& purpose, Request& request);

private:
    struct Home {
        std::shared_ptr<Group::Member> member;
        std::unique_ptr<Line> anchor; // the application ends with it
        std::string application;
        Reply restored;
        bool is_primary = false;
        bool is_behind = false; // it lacks keys that this client has seen
        std::atomic<bool> is_lost{false};

        // As its application. It is lost if that fails for good.
        Failure exchange(Request& request, Reply& reply, Deadline deadline);
    };
    class Patience;

    Deadline deadline() const;
    void label(Request& request);
    Failure attach(Home& home, Deadline reached_by, Deadline deadline);
    Failure find_home(Deadline deadline);
    Failure enter_home(std::shared_lock<std::shared_timed_mutex>& lock, bool needs_primary, Deadline deadline);
    Failure exchange_at_home(Request& request, Reply& reply, bool needs_primary, bool& has_looked_further,
                             Deadline deadline);
    Reply ask(Request& request, Deadline deadline);
    Failure go_to_primary(Deadline deadline);
    // Nothing if the home should be asked.
    std::optional<Reply> ask_any(Request& request, Deadline deadline);
    Milliseconds tend();
    void wake_tender();

    emulator::ClientSettings settings_;
    Group group_;
    ApplicationState state_;
    std::atomic<std::size_t> most_data_{0};
    std::atomic<std::size_t> submitted_items_{0};
    Buffers buffers_;

    // Shared from a request until `state_` has its reply, so that a new home misses nothing.
    std::shared_timed_mutex home_mutex_;
    std::unique_ptr<Home> home_;
    std::atomic<bool> wants_primary_{false}; // for the next home, even if it is out of the rotation

    std::optional<Workers> workers_{std::in_place};
    std::atomic<bool> is_ending_{false};
    Clock::time_point next_survey_;
    std::atomic<bool> has_tender_{false};
    std::optional<Periodic> tender_;
};

} // namespace clhsm::remote
