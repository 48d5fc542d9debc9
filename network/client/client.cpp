#include "network/client/client.h"

#include "support/text.h"

namespace clhsm::remote {
namespace {

using emulator::Error;

// Of a message, for all but its data: a mechanism with the longest parameters, and the rest.
constexpr std::size_t envelope_size = std::size_t{1} << 19;

// Whether a member that lacks keys may have answered so only because it does.
bool says_absent(const Request& request, const Reply& reply) {
    constexpr std::array codes{CKR_OBJECT_HANDLE_INVALID, CKR_KEY_HANDLE_INVALID, CKR_WRAPPING_KEY_HANDLE_INVALID,
                               CKR_UNWRAPPING_KEY_HANDLE_INVALID};
    return request.function() == v1::FIND_OBJECTS || std::count(codes.begin(), codes.end(), reply.code()) != 0;
}

Failure busy_if_told(Failure failure, const Reply& reply) {
    return !failure && reply.code() == CKR_CLHSM_BUSY ? Failure{Failure::busy, reply.reason()} : std::move(failure);
}

// Building kernels, searching for primes and stretching a password take as long as they take.
bool is_slow_by_nature(const Request& request) {
    const bool generates = request.function() == v1::GENERATE_KEY || request.function() == v1::GENERATE_KEY_PAIR;
    return request.function() == v1::WARM_UP || (generates && request.mechanism().type() == CKM_PKCS5_PBKD2) ||
           (generates && std::ranges::any_of(request.attributes(), [](const v1::Attribute& one) {
                return one.type() == CKA_MODULUS_BITS || one.type() == CKA_PRIME_BITS;
            }));
}

// Of two reasons for having no home, the one that tells more.
bool tells_more(const Failure& one, const Failure& other) {
    const auto is_silence = [](const Failure& failure) {
        return failure.kind == Failure::broken || failure.kind == Failure::unsent;
    };
    return !other || (!is_silence(one) && is_silence(other));
}

// By the system's clock, since ThreadSanitizer does not know the other kind of wait.
template <class Lock>
bool lock_by(Lock& lock, Deadline deadline) {
    return lock.try_lock() || lock.try_lock_until(std::chrono::system_clock::now() + (deadline - Clock::now()));
}

thread_local Clock::time_point call_start;

} // namespace

CallTimer::CallTimer() : outer_start_(std::exchange(call_start, Clock::now())) {}
CallTimer::~CallTimer() { call_start = outer_start_; }

// The waits between the tries of one request.
class Client::Patience {
public:
    Patience(Client& client, Deadline deadline) : client_(client), deadline_(deadline) {}

    void wait_or_throw(const Failure& failure) {
        // The last try may have had too little time to learn the reason.
        if (tells_more(failure, reason_) || Clock::now() < deadline_) reason_ = failure;
        // A try that the deadline cuts short would turn a plain "busy" into a change that may have been made.
        const Deadline last_start = failure.kind == Failure::busy ? deadline_ - (deadline_ - start_) / 8 : deadline_;
        if (failure.kind == Failure::refused || Clock::now() + pause_ >= last_start)
            throw Error(
                reason_.kind == Failure::busy && failure.kind != Failure::broken ? CKR_CLHSM_BUSY : CKR_DEVICE_ERROR,
                client_.group_.describe(reason_));
        std::this_thread::sleep_for(pause_);
        pause_ = std::min(2 * pause_ + Milliseconds(1), Milliseconds(50));
    }

private:
    Client& client_;
    Clock::time_point start_ = Clock::now();
    Deadline deadline_;
    Milliseconds pause_{};
    Failure reason_;
};

Failure Client::Home::exchange(Request& request, Reply& reply, Deadline deadline) {
    request.set_application(application);
    Failure failure = busy_if_told(member->link->exchange(request, reply, deadline), reply);
    if (failure && failure.kind != Failure::busy && failure.kind != Failure::refused) is_lost = true;
    return failure;
}

Client::Client(emulator::ClientSettings settings)
    : settings_(std::move(settings)), group_(settings_, [this] { wake_tender(); }) {
    const Deadline end = deadline();
    // Before any PIN is sent, since one of them may be revoked.
    group_.survey(Clock::now() + std::min(settings_.failover, settings_.timeout / 3), true);
    if (const Failure failure = find_home(end)) throw std::runtime_error(group_.describe(failure));
    next_survey_ = Clock::now() + group_.silence();
    const BlockedSignals blocked;
    tender_.emplace([this] { return tend(); });
    has_tender_ = true;
}

Client::~Client() {
    for (const std::shared_ptr<RemoteSession>& session : state_.sessions()) session->completions.close();
    const Deadline end = deadline();
    workers_.reset();
    is_ending_ = true;
    tender_->stop();
    if (!home_->is_lost) home_->anchor->close(home_->member->link->lines().timeouts(end));
}

// A little early, so that the call has returned by its time.
Deadline Client::deadline() const {
    const Milliseconds margin = std::min(settings_.timeout / 10, Milliseconds(50));
    return (call_start != Clock::time_point() ? call_start : Clock::now()) + settings_.timeout - margin;
}

void Client::label(Request& request) {
    request.set_is_luna_client(settings_.is_luna_client);
    request.set_promotion(group_.promotion());
}

void Client::wake_tender() {
    if (has_tender_) tender_->wake();
}

// Returns the pause before the next turn. With nothing to do, it waits to be woken.
Milliseconds Client::tend() {
    if (group_.is_surveyed() && Clock::now() >= next_survey_) {
        next_survey_ = Clock::now() + group_.silence();
        try {
            group_.survey(Clock::now() + settings_.failover, false, [&] { return is_ending_.load(); });
            group_.look_up_names();
        } catch (const std::exception&) { // the process is short of threads or descriptors for now
        }
    }
    const Milliseconds pause = group_.close_surplus() ? std::chrono::seconds(5) : Periodic::until_woken;
    return group_.is_surveyed() ? std::min(pause, std::chrono::ceil<Milliseconds>(next_survey_ - Clock::now())) : pause;
}

Failure Client::attach(Home& home, Deadline reached_by, Deadline deadline) {
    LinePool& lines = home.member->link->lines();
    if (Failure failure = lines.open(home.anchor, lines.timeouts(std::min(reached_by, deadline)))) return failure;
    Reply reply;
    const auto send = [&](Request& request) {
        label(request);
        Failure failure = busy_if_told(home.anchor->exchange(request, reply, lines.timeouts(deadline)), reply);
        return failure || reply.code() == CKR_OK ? failure : Failure{Failure::unknown, reply.reason()};
    };
    Request request;
    request.set_function(v1::ATTACH);
    request.set_object(state_.first_free_handle());
    if (Failure failure = send(request)) return failure;
    home.application = reply.data();
    most_data_ = std::max<std::size_t>(reply.size(), 2 * envelope_size) - envelope_size;

    for (Request& piece : state_.restore_requests()) {
        piece.set_application(home.application);
        if (Failure failure = send(piece)) return failure;
        home.restored.MergeFrom(reply);
    }
    home.is_behind = !home.is_primary && state_.is_behind(home.restored);
    return {};
}

// The primary if it serves, and otherwise the first member that lacks nothing.
Failure Client::find_home(Deadline deadline) {
    const Milliseconds patience = !group_.has_several()             ? settings_.timeout
                                  : home_ || group_.has_heard_any() ? settings_.failover / 4
                                                                    : Milliseconds(3000);
    std::unique_ptr<Home> found;
    Failure failure;
    for (const std::shared_ptr<Group::Member>& member : group_.candidates(wants_primary_.exchange(false))) {
        auto candidate = std::make_unique<Home>();
        candidate->member = member;
        candidate->is_primary = member == group_.primary();
        if (Failure own = attach(*candidate, Clock::now() + patience, deadline)) {
            // A member may not have heard of this client yet, where the primary has.
            if (own.kind == Failure::refused && candidate->is_primary && !found) return own;
            if (tells_more(own, failure)) failure = std::move(own);
            continue;
        }
        const bool lacks_nothing = !candidate->is_behind && !state_.lacks_logins(candidate->restored);
        const bool is_final = lacks_nothing || candidate->is_primary;
        if (is_final || !found || (found->is_behind && !candidate->is_behind)) found = std::move(candidate);
        if (is_final) break;
    }
    if (!found) return failure;
    state_.note_restored(found->restored, found->is_primary);
    found->member->is_to_be_left = false;
    home_ = std::move(found);
    return {};
}

// It holds the lock unless it fails.
Failure Client::enter_home(std::shared_lock<std::shared_timed_mutex>& lock, bool needs_primary, Deadline deadline) {
    const auto too_late = [] { return Failure{Failure::unsent, "no member answers within timeout_ms"}; };
    if (!lock_by(lock, deadline)) return too_late();
    if (home_->member->is_withdrawn || (home_->member->is_to_be_left && !needs_primary)) home_->is_lost = true;
    if (home_->is_lost) {
        lock.unlock();
        std::unique_lock alone(home_mutex_, std::defer_lock);
        if (!lock_by(alone, deadline)) return too_late();
        if (Failure failure = home_->is_lost ? find_home(deadline) : Failure())
            return {failure.kind == Failure::broken ? Failure::unsent : failure.kind, failure.text};
        alone.unlock();
        if (!lock_by(lock, deadline)) return too_late();
    }
    return Clock::now() < deadline ? Failure() : too_late();
}

Failure Client::exchange_at_home(Request& request, Reply& reply, bool needs_primary, bool& has_looked_further,
                                 Deadline deadline) {
    std::shared_lock lock(home_mutex_, std::defer_lock);
    if (Failure failure = enter_home(lock, needs_primary, deadline)) return failure;
    if (needs_primary && !home_->is_primary) return {Failure::unsent, "the primary has just failed"};

    label(request);
    if (is_slow_by_nature(request)) deadline += std::chrono::minutes(10);
    if (Failure failure = home_->exchange(request, reply, deadline)) return failure;
    if (home_->is_behind && says_absent(request, reply)) {
        emulator::require(!std::exchange(has_looked_further, true), CKR_DEVICE_ERROR,
                          "the primary cannot be reached, and no other member has all of its keys yet");
        home_->is_lost = true;
        return {Failure::unknown, "the member lacks keys"};
    }
    // Such a call on a session key changes nothing, and must not make all other threads wait.
    if (request.function() != v1::OPERATE || !request.bindings().empty() || !request.logins().empty())
        state_.note(request, reply);
    return {};
}

Reply Client::ask(Request& request) { return ask(request, deadline()); }

Reply Client::ask(Request& request, Deadline deadline) {
    Reply reply;
    Patience patience(*this, deadline);
    bool has_looked_further = false;
    while (const Failure failure = exchange_at_home(request, reply, false, has_looked_further, deadline))
        patience.wait_or_throw(failure);
    return reply;
}

// It finds out about a primary that has gone while it is still safe to try again, and gives up no home in vain.
Failure Client::go_to_primary(Deadline deadline) {
    Request probe;
    Reply reply;
    probe.set_function(v1::DESCRIBE);
    label(probe);
    const std::shared_ptr<Group::Member> primary = group_.primary();
    std::shared_lock lock(home_mutex_, std::defer_lock);
    if (Failure failure = enter_home(lock, true, deadline)) return failure;
    if (home_->is_primary && home_->member == primary) return home_->exchange(probe, reply, deadline);
    lock.unlock();
    if (Failure failure = busy_if_told(
            primary->link->exchange(probe, reply, std::min(deadline, Clock::now() + settings_.failover)), reply))
        return {failure.kind, "keys and PINs are changed only on the primary, and " + failure.text};
    wants_primary_ = true;
    if (lock_by(lock, deadline)) home_->is_lost = true;
    return {};
}

Reply Client::change_store(Request& request) {
    Reply reply;
    const Deadline end = deadline();
    Patience patience(*this, end);
    bool has_looked_further = false;
    for (bool has_surveyed = !group_.has_several();;) {
        const std::shared_ptr<Group::Member> asked = group_.primary();
        Failure failure = go_to_primary(end);
        if (!failure) {
            failure = exchange_at_home(request, reply, true, has_looked_further, end);
            if (failure.kind == Failure::broken)
                throw Error(CKR_DEVICE_ERROR,
                            "the primary failed during a change, and may have made it: " + failure.text);
        }
        if (failure) {
            patience.wait_or_throw(failure);
        } else if (reply.code() == CKR_TOKEN_WRITE_PROTECTED && !std::exchange(has_surveyed, true)) {
            group_.survey(std::min(end, Clock::now() + settings_.failover), true); // it may just have stepped down
        } else if (reply.code() == CKR_TOKEN_WRITE_PROTECTED &&
                   (group_.doubts_primary() || group_.primary() != asked)) {
            patience.wait_or_throw(
                {Failure::unsent, "keys and PINs are changed only on the primary, which does not answer"});
        } else {
            return reply;
        }
    }
}

std::optional<Reply> Client::ask_any(Request& request, Deadline deadline) {
    label(request);
    Reply reply;
    Patience patience(*this, deadline);
    for (int faults = 0; const std::shared_ptr<Group::Member> member = group_.any();) {
        const Failure failure = busy_if_told(member->link->exchange(request, reply, deadline), reply);
        if (!failure) return reply.is_for_home() ? std::nullopt : std::optional(std::move(reply));
        if (failure.kind != Failure::busy) {
            group_.pass_over(*member);
            // The home knows more ways to a member, and why none serves.
            if (++faults > 2 && Clock::now() < deadline) break;
        }
        patience.wait_or_throw(failure.kind == Failure::refused ? Failure{Failure::unknown, failure.text} : failure);
    }
    return std::nullopt;
}

Reply Client::operate(const RemoteSession* session, const Purpose& purpose, Request& request) {
    const Deadline end = deadline();
    const bool is_portable = state_.address_to_any(session, purpose, request);
    if (std::optional<Reply> reply = is_portable ? ask_any(request, end) : std::nullopt) return std::move(*reply);
    state_.address_to_home(session, purpose, request, is_portable);
    Reply reply = ask(request, end);
    // Only the primary counts a key's uses.
    return reply.code() == CKR_TOKEN_WRITE_PROTECTED && group_.has_several() ? change_store(request) : std::move(reply);
}

Reply Client::check(const RemoteSession* session, const Purpose& purpose, Request& request) {
    if (state_.was_accepted(session, purpose)) return {};
    state_.address_to_home(session, purpose, request, false);
    Reply reply = ask(request);
    if (reply.code() == CKR_OK) state_.accept(session, purpose);
    return reply;
}

} // namespace clhsm::remote
