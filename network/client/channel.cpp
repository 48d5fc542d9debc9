// The connection of `clhsm` to a server. It has no home member, so it reaches one that does not serve too.
#include "administration/remote/channel.h"

#include "clhsm/batch.h"
#include "network/client/group.h"
#include "support/patience.h"
#include "support/text.h"

namespace clhsm::remote {
namespace {

using namespace std::chrono_literals;

// Every server takes a message of this size.
constexpr std::size_t piece_size = std::size_t{1} << 20;

class ServerChannel final : public admin::Channel {
public:
    explicit ServerChannel(emulator::ClientSettings settings) : settings_(std::move(settings)) {}

    Answer call(std::string_view request) noexcept override try {
        if (!line_) connect();
        Reply reply;
        keep_trying(settings_.timeout, 20ms, [&] { return (reply = send(request)).code() != CKR_CLHSM_BUSY; });
        if (reply.code() != CKR_OK) return {reply.code(), printable(reply.reason())};
        return {CKR_OK, std::move(*reply.mutable_data())};
    } catch (const std::exception& error) {
        return {CKR_DEVICE_ERROR, error.what()};
    }

    std::string address() const override { return member_ ? member_->address : ""; }

private:
    void connect() {
        Group& group = group_.emplace(settings_, [] {});
        if (settings_.needs_one_server && group.has_several())
            throw std::runtime_error("several members are named; give the one that is meant, as HOST:PORT");
        group.survey(Clock::now() + std::min(settings_.failover, settings_.timeout / 3), true);
        Failure failure;
        for (const std::shared_ptr<Group::Member>& member : group.candidates(false)) {
            LinePool& lines = member->link->lines();
            std::unique_ptr<Line> line;
            Failure own = lines.open(line, lines.timeouts(Clock::now() + settings_.timeout));
            if (!own) {
                member_ = member;
                line_ = std::move(line);
                return;
            }
            if (!failure || own.kind == Failure::refused) failure = std::move(own);
        }
        throw std::runtime_error(group.describe(failure));
    }

    // Backups and searches for primes take as long as they take, and the server says meanwhile that it is at work.
    Reply send(std::string_view rest) {
        if (!lost_.empty()) throw std::runtime_error(lost_);
        Reply reply;
        do {
            Request piece;
            piece.set_function(v1::ADMINISTER);
            piece.set_promotion(group_.value().promotion());
            piece.mutable_data()->assign(rest.substr(0, piece_size));
            rest.remove_prefix(piece.data().size());
            piece.set_count(rest.size());
            const Failure failure =
                line_->exchange(piece, reply, member_->link->lines().timeouts(Clock::now() + 30min));
            wipe(piece.mutable_data()->data(), piece.data().size());
            if (!failure) continue;
            lost_ =
                failure.kind == Failure::broken
                    ? in_quotes(address()) + " failed during a request, and may have carried it out: " + failure.text
                    : group_.value().describe(failure);
            throw std::runtime_error(lost_);
        } while (!rest.empty() && reply.code() == CKR_OK);
        return reply;
    }

    emulator::ClientSettings settings_;
    std::optional<Group> group_;
    std::shared_ptr<Group::Member> member_;
    std::unique_ptr<Line> line_;
    std::string lost_; // why the line is of no more use
};

} // namespace
} // namespace clhsm::remote

clhsm::admin::Channel* clhsm::admin::clhsm_new_channel(const emulator::ClientSettings& settings) {
    return new remote::ServerChannel(settings);
}
