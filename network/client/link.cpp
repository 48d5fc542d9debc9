#include "network/client/link.h"

#include "clhsm.grpc.pb.cc" // NOLINT(bugprone-suspicious-include): gRPC's headers are slow to read twice
#include "support/text.h"

#include <grpc/grpc.h>
#include <grpcpp/channel.h>

#include <thread>

namespace clhsm::remote {
namespace {

// A stream stays with its member, so it must end for the balancer to have a say again.
constexpr Milliseconds balanced_life{1000};
constexpr Milliseconds idle_life{5000};

auto deadline_in(Milliseconds patience) {
    return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(patience.count(), GPR_TIMESPAN));
}

Failure failure_of(const grpc::Status& status) {
    const auto kind = [&] {
        switch (status.error_code()) {
        case grpc::OK: return Failure::none;
        case grpc::NOT_FOUND: return Failure::unknown;
        case grpc::RESOURCE_EXHAUSTED: return Failure::busy;
        case grpc::PERMISSION_DENIED: return Failure::refused;
        default: return Failure::broken;
        }
    };
    return {kind(), printable(status.error_message())};
}

class Stream final : public Line {
public:
    explicit Stream(const std::shared_ptr<grpc::Channel>& channel) : stream_(v1::Hsm::Stub(channel).Calls(&context_)) {}

    ~Stream() override {
        if (!stream_) return;
        context_.TryCancel();
        end();
    }

    Failure exchange(const Request& request, Reply& reply) override {
        if (stream_->Write(request) && stream_->Read(&reply)) return {};
        Failure failure = end();
        return failure ? failure : Failure{Failure::broken, "the server ended the stream"};
    }

    void close() override {
        if (!stream_) return;
        stream_->WritesDone();
        end();
    }

private:
    Failure end() { return failure_of(std::exchange(stream_, nullptr)->Finish()); }

    grpc::ClientContext context_;
    std::unique_ptr<grpc::ClientReaderWriter<Request, Reply>> stream_;
};

} // namespace

bool transport_has_ended() {
    // Later releases of gRPC let go a moment after their last channel. A host that uses gRPC itself never does.
    for (int turn = 0; turn < 100; turn++) {
        grpc_init();
        grpc_shutdown_blocking(); // so that it is not left to one of those threads
        if (grpc_is_initialized() == 0) return true;
        std::this_thread::sleep_for(Milliseconds(5));
    }
    return false;
}

Failure Link::reach(Milliseconds patience) {
    const auto deadline = deadline_in(patience);
    for (;;) {
        const grpc_connectivity_state state = channel_->GetState(true);
        if (state == GRPC_CHANNEL_READY) return {};
        if (state == GRPC_CHANNEL_TRANSIENT_FAILURE) { // only a call learns why
            Request request;
            Reply reply;
            request.set_function(v1::DESCRIBE);
            return call(request, reply, patience);
        }
        if (!channel_->WaitForStateChange(state, deadline)) return {Failure::broken, "it does not answer"};
    }
}

std::unique_ptr<Line> Link::open() { return std::make_unique<Stream>(channel_); }

Failure Link::exchange(const Request& request, Reply& reply) {
    Idle taken;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
        taken = std::move(idle_.back());
        idle_.pop_back();
    }
    if (!taken.line) {
        if (Failure failure = reach(balanced_life)) return failure;
        taken = {open(), Clock::now() + balanced_life};
    }
    if (Failure failure = taken.line->exchange(request, reply)) return failure;
    if (!is_balanced_) taken.until = Clock::now() + idle_life;
    if (Clock::now() < taken.until) {
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(taken));
    }
    return {};
}

Failure Link::call(const Request& request, Reply& reply, Milliseconds patience, std::string* member) {
    grpc::ClientContext context;
    if (patience != Milliseconds()) context.set_deadline(deadline_in(patience));
    const grpc::Status status = v1::Hsm::Stub(channel_).Call(&context, request, &reply);
    if (member != nullptr) *member = context.peer();
    return failure_of(status);
}

void Link::tend() {
    channel_->WaitForStateChange(channel_->GetState(false), deadline_in(Milliseconds(1)));
    std::vector<Idle> expired; // ended after the lock is given up
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    for (Idle& one : std::exchange(idle_, {})) (now < one.until ? idle_ : expired).push_back(std::move(one));
}

} // namespace clhsm::remote
