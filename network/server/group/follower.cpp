#include "network/server/group/follower.h"

#include "emulator/store/backup_file.h"
#include "support/text.h"

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t piece_size = std::size_t{1} << 20;

struct Diverged : std::runtime_error {
    using runtime_error::runtime_error;
};

} // namespace

grpc::Status Follower::fetch(const std::string& address, const v1::FollowRequest& request, v1::StatePiece& whole) {
    Peers::Call call(peers_, address, patience_);
    const auto reader = call.stub.Follow(&call.context, request);
    std::string partitions;
    while (reader->Read(&whole)) partitions += whole.partitions();
    grpc::Status status = reader->Finish();
    whole.set_partitions(std::move(partitions));
    if (status.ok() &&
        membership_.revoked().contains(network::fingerprint_of(certificate_in(call.context.auth_context()))))
        return {grpc::PERMISSION_DENIED, "its certificate has been revoked"};
    return status;
}

Periodic::Pause Follower::follow_from(const std::string& address) {
    const Holdings::Look own = holdings_.look();
    v1::FollowRequest request;
    const std::string named = std::exchange(taken_state_, {});
    if (own.state == own_state_) request.set_state(named);
    request.set_tips(pack_tips(own.tips));
    request.set_wait_ms(static_cast<std::uint32_t>(heartbeat_.count()));
    v1::StatePiece whole;
    const Membership::Time sent = LeaseClock::now();
    const grpc::Status status = fetch(address, request, whole);
    if (status.error_code() == grpc::FAILED_PRECONDITION) throw Diverged(printable(status.error_message()));
    if (!status.ok())
        throw std::runtime_error(in_quotes(address) + " cannot be followed: " + printable(status.error_message()));
    if (whole.promotion() != membership_.promotion() || membership_.is_primary())
        throw std::runtime_error(in_quotes(address) + " goes by another promotion");

    const Membership::Time received = LeaseClock::now();
    if (whole.state() != request.state()) {
        logs_.pull(address, true); // first, so that no change is here without its entry
        const std::string faults = holdings_.take(whole);
        if (!faults.empty()) throw std::runtime_error(faults);
    }
    const Holdings::Look now = holdings_.look();
    if (whole.state() == request.state() && now.state != own.state) return {}; // its store was replaced meanwhile
    taken_state_ = whole.state();
    own_state_ = now.state;
    const auto span = [](std::uint64_t milliseconds) {
        return LeaseClock::duration(std::min<std::uint64_t>(milliseconds, INT32_MAX));
    };
    membership_.note_followed(whole.promotion(), now.tips, std::min(sent + span(whole.waited_ms()), received),
                              whole.has_lease_ms() ? std::optional(span(whole.lease_ms())) : std::nullopt);
    // Catching up at first says nothing of how fast the primary changes.
    return named.empty() ? Periodic::Pause() : LeaseClock::now() - received;
}

// Each change brings all partitions, so a primary that never stops changing gets only a share of both sides' time.
Periodic::Pause Follower::follow() {
    if (membership_.is_primary()) return heartbeat_;
    membership_.save(false); // one that has just stepped down must refuse changes before it serves again
    std::string fault;
    bool has_diverged = false;
    for (const std::string& address : membership_.primary_addresses()) {
        try {
            return std::clamp(9 * follow_from(address), 1ms, 2 * heartbeat_);
        } catch (const std::exception& error) {
            if (!fault.empty()) continue;
            fault = error.what();
            has_diverged = dynamic_cast<const Diverged*>(&error) != nullptr;
        }
    }
    membership_.note_not_followed(fault.empty() ? "it does not know where the primary is" : fault, has_diverged);
    return heartbeat_ / 4;
}

std::string Follower::take_newer(const Membership::Source& source) try {
    v1::FollowRequest request;
    request.set_is_for_primary(true);
    request.set_tips(pack_tips(holdings_.look().tips));
    v1::StatePiece whole;
    const grpc::Status status = fetch(source.address, request, whole);
    if (!status.ok()) return printable(status.error_message());
    holdings_.look();
    return holdings_.take(whole, &source.tips);
} catch (const std::runtime_error& error) {
    return error.what();
}

grpc::Status send_state(Membership& membership, Holdings& holdings, const v1::FollowRequest& request,
                        grpc::ServerWriter<v1::StatePiece>& writer, const std::function<grpc::Status()>& check_caller) {
    const Membership::Time start = LeaseClock::now();
    const Tips theirs = unpack_tips(request.tips());
    v1::StatePiece last;
    Holdings::Look now;
    for (;; std::this_thread::sleep_for(20ms)) {
        if (grpc::Status status = check_caller(); !status.ok()) return status;
        // In this order, so that the state is no older than the lease says.
        last.set_waited_ms(static_cast<std::uint64_t>((LeaseClock::now() - start).count()));
        last.set_promotion(membership.promotion());
        last.set_lease_ms(static_cast<std::uint64_t>(membership.lease_left().count()));
        now = holdings.look();
        if (request.is_for_primary()) break;
        if (last.lease_ms() == 0) return {grpc::UNAVAILABLE, "it does not serve: " + membership.condition().reason};
        if (!holdings.has_had(theirs)) {
            if (!membership.is_primary())
                return {grpc::UNAVAILABLE, "it is not the primary, and is behind this member"};
            return {grpc::FAILED_PRECONDITION,
                    "this member holds changes that the primary has never had, and they are left as they are; back "
                    "them up, and then remove its store.db and clients.json"};
        }
        if (now.state != request.state() || (request.wait_ms() != 0 && last.waited_ms() >= request.wait_ms())) break;
    }
    last.set_state(now.state);
    if (now.state != request.state()) {
        // If the store changes now, the member gets more than its state names, and simply asks again.
        const Bytes contents = holdings.save(theirs);
        for (std::size_t at = 0; at < contents.size(); at += piece_size) {
            v1::StatePiece piece;
            piece.set_partitions(&contents[at], std::min(piece_size, contents.size() - at));
            if (!writer.Write(piece)) return grpc::Status::CANCELLED;
        }
        last.set_clients(now.list->text);
        last.set_format(emulator::backup_format_version);
    }
    writer.Write(last);
    return grpc::Status::OK;
}

} // namespace clhsm::server
