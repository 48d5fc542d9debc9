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

} // namespace

// The waits between the tries of one request.
class Client::Patience {
public:
    explicit Patience(Client& client) : client_(client) {}

    void wait_or_throw(const Failure& failure) {
        if (pause_ == Milliseconds()) end_ = Clock::now() + client_.settings_.timeout;
        if (failure.kind == Failure::refused || Clock::now() >= end_)
            throw Error(failure.kind == Failure::busy ? CKR_CLHSM_BUSY : CKR_DEVICE_ERROR,
                        client_.group_.describe(failure));
        std::this_thread::sleep_for(pause_);
        pause_ = std::min(2 * pause_ + Milliseconds(1), Milliseconds(50));
    }

private:
    Client& client_;
    Clock::time_point end_;
    Milliseconds pause_{};
};

Client::Client(emulator::ClientSettings settings) : settings_(std::move(settings)), group_(settings_) {
    if (const Failure failure = find_home()) throw std::runtime_error(group_.describe(failure));
    tender_ = std::thread([this] { tend(); });
}

Client::~Client() {
    for (const std::shared_ptr<Session>& session : ledger_.sessions()) session->outbox.close();
    workers_.reset();
    {
        const std::lock_guard lock(tender_mutex_);
        is_ending_ = true;
    }
    ending_.notify_all();
    tender_.join();
    if (!home_->is_lost) home_->anchor->close();
}

void Client::tend() {
    std::unique_lock lock(tender_mutex_);
    const Milliseconds pause = std::clamp(group_.silence() / 12, Milliseconds(50), Milliseconds(5000));
    while (!ending_.wait_for(lock, pause, [&] { return is_ending_; })) {
        group_.any().tend();
        if (const std::shared_lock home_lock(home_mutex_, std::try_to_lock); home_lock) home_->link->tend();
    }
}

Failure Client::attach(Home& home, Milliseconds patience) {
    if (Failure failure = home.link->reach(patience)) return failure;
    home.anchor = home.link->open();
    Reply reply;
    const auto send = [&](const Request& request) {
        Failure failure = busy_if_told(home.anchor->exchange(request, reply), reply);
        return failure || reply.code() == CKR_OK ? failure : Failure{Failure::unknown, reply.reason()};
    };
    Request request;
    request.set_function(v1::ATTACH);
    request.set_object(ledger_.first_free_handle());
    if (Failure failure = send(request)) return failure;
    home.application = reply.data();
    most_data_ = std::max<std::size_t>(reply.size(), 2 * envelope_size) - envelope_size;

    for (Request& piece : ledger_.restore_requests()) {
        piece.set_application(home.application);
        if (Failure failure = send(piece)) return failure;
        home.restored.MergeFrom(reply);
    }
    home.is_behind = !home.is_primary && ledger_.is_behind(home.restored);
    return {};
}

// The primary if it answers, and otherwise the first member from the balancer that lacks nothing.
Failure Client::find_home() {
    const Milliseconds patience = !group_.has_several() ? settings_.timeout
                                  : home_               ? settings_.failover / 4
                                                        : std::min(settings_.timeout, Milliseconds(3000));
    auto found = std::make_unique<Home>();
    found->link = group_.link_to_primary();
    found->is_primary = true;
    Failure failure = attach(*found, patience);

    if (failure && failure.kind != Failure::refused && group_.has_several()) {
        found.reset();
        Request request;
        request.set_function(v1::DESCRIBE);
        std::set<std::string> tried;
        for (std::size_t turn = 0; turn < 2 * group_.members().size(); turn++) {
            Reply reply;
            std::string member;
            if (const Failure none_left = group_.any().call(request, reply, settings_.failover, &member)) {
                if (!found) failure = none_left;
                break;
            }
            if (!tried.insert(member).second) continue;
            auto candidate = std::make_unique<Home>();
            candidate->link = group_.link_to(member);
            if (attach(*candidate, settings_.failover)) continue;
            found = std::move(candidate);
            failure = {};
            if (!found->is_behind && !ledger_.lacks_logins(found->restored)) break;
        }
    }
    if (failure) return failure;
    ledger_.note_restored(found->restored, found->is_primary);
    home_ = std::move(found);
    return {};
}

Failure Client::exchange_at_home(Request& request, Reply& reply, bool needs_primary, bool& has_looked_further) {
    std::shared_lock lock(home_mutex_);
    if (home_->is_lost) {
        lock.unlock();
        if (const std::lock_guard alone(home_mutex_); home_->is_lost) {
            if (Failure failure = find_home())
                return {failure.kind == Failure::broken ? Failure::unknown : failure.kind, failure.text};
        }
        lock.lock();
    }
    if (needs_primary && !home_->is_primary) return {Failure::unknown, "the primary has just failed"};

    request.set_application(home_->application);
    request.set_is_luna_client(settings_.is_luna_client);
    Failure failure = busy_if_told(home_->link->exchange(request, reply), reply);
    if (failure.kind == Failure::broken || failure.kind == Failure::unknown) home_->is_lost = true;
    if (failure) return failure;
    if (home_->is_behind && says_absent(request, reply)) {
        emulator::require(!std::exchange(has_looked_further, true), CKR_DEVICE_ERROR,
                          "the primary cannot be reached, and no other member has all of its keys yet");
        home_->is_lost = true;
        return {Failure::unknown, "the member lacks keys"};
    }
    ledger_.note(request, reply);
    return {};
}

Reply Client::ask(Request& request) {
    Reply reply;
    Patience patience(*this);
    bool has_looked_further = false;
    while (const Failure failure = exchange_at_home(request, reply, false, has_looked_further))
        patience.wait_or_throw(failure);
    return reply;
}

Reply Client::change_store(Request& request) {
    Reply reply;
    Patience patience(*this);
    for (bool has_looked_further = false;;) {
        // This finds out about a home that has gone, while it is still safe to try again.
        Request probe;
        probe.set_function(v1::DESCRIBE);
        ask(probe);
        Failure failure;
        if (const std::shared_lock lock(home_mutex_); !home_->is_primary) {
            failure = group_.link_to_primary()->reach(settings_.failover);
            if (!failure) home_->is_lost = true;
        }
        if (failure) {
            failure.text = "keys and PINs are changed only on the primary, and " + failure.text;
        } else {
            failure = exchange_at_home(request, reply, true, has_looked_further);
            if (!failure) return reply;
            if (failure.kind == Failure::broken)
                throw Error(CKR_DEVICE_ERROR,
                            "the primary failed during a change, and may have made it: " + failure.text);
        }
        patience.wait_or_throw(failure);
    }
}

Reply Client::ask_any(Request& request) {
    request.set_is_luna_client(settings_.is_luna_client);
    Reply reply;
    Patience patience(*this);
    Link& any = group_.any();
    Failure failure = busy_if_told(any.exchange(request, reply), reply);
    while (failure) {
        patience.wait_or_throw(failure);
        failure = any.reach(settings_.failover);
        if (!failure) failure = busy_if_told(any.call(request, reply), reply);
    }
    return reply;
}

Reply Client::operate(const Session* session, const Purpose& purpose, Request& request) {
    const bool is_portable = ledger_.address_to_any(session, purpose, request);
    if (is_portable) {
        Reply reply = ask_any(request);
        if (!reply.is_for_home()) return reply;
    }
    ledger_.address_to_home(session, purpose, request, is_portable);
    return ask(request);
}

Reply Client::check(const Session* session, const Purpose& purpose, Request& request) {
    if (ledger_.was_accepted(session, purpose)) return {};
    ledger_.address_to_home(session, purpose, request, false);
    Reply reply = ask(request);
    if (reply.code() == CKR_OK) ledger_.accept(session, purpose);
    return reply;
}

} // namespace clhsm::remote
