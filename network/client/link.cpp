#include "network/client/link.h"

#include "clhsm.grpc.pb.cc" // NOLINT(bugprone-suspicious-include): gRPC's headers are slow to read twice
#include "network/channel.h"
#include "support/text.h"

#include <grpc/grpc.h>
#include <grpcpp/channel.h>

#include <deque>
#include <thread>

namespace clhsm::remote {
namespace {

// A stream stays with its member, so it must end for the balancer to have a say again.
constexpr Milliseconds balanced_life{1000};
constexpr Milliseconds idle_life{5000};

gpr_timespec in_grpc(Deadline deadline) { return network::deadline_in(deadline - Clock::now()); }

Failure too_late() { return {Failure::broken, "it does not answer within timeout_ms"}; }

Failure failure_of(const grpc::Status& status) {
    if (status.error_code() == grpc::DEADLINE_EXCEEDED) return too_late();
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

// gRPC's blocking streams have a deadline only for their whole life, so this waits on a queue of its own.
class Stream final : public Line {
public:
    explicit Stream(const std::shared_ptr<grpc::Channel>& channel) {
        context_.set_initial_metadata_corked(true); // it then starts with the first request
        stream_ = v1::Hsm::Stub(channel).AsyncCalls(&context_, &queue_, nullptr);
    }

    ~Stream() override {
        if (!stream_) return;
        context_.TryCancel();
        end(Deadline());
    }

    Failure exchange(const Request& request, Reply& reply, Deadline deadline) override {
        stream_->Write(request, this);
        stream_->Read(&reply, this);
        if (await(2, deadline) && !is_late_) return {};
        const Failure failure = end(deadline);
        return is_late_ ? too_late() : failure ? failure : Failure{Failure::broken, "the server ended the stream"};
    }

    void close(Deadline deadline) override {
        if (!stream_) return;
        stream_->WritesDone(this);
        await(1, deadline);
        end(deadline);
    }

private:
    // Whether all went well. At the deadline it cancels the stream, which ends them at once.
    bool await(int steps, Deadline deadline) {
        bool are_done = true;
        while (steps > 0) {
            void* tag = nullptr;
            bool is_done = false;
            if (queue_.AsyncNext(&tag, &is_done, is_late_ ? gpr_inf_future(GPR_CLOCK_MONOTONIC) : in_grpc(deadline)) ==
                grpc::CompletionQueue::TIMEOUT) {
                is_late_ = true;
                context_.TryCancel();
            } else {
                steps--;
                are_done = are_done && is_done;
            }
        }
        return are_done;
    }

    Failure end(Deadline deadline) {
        grpc::Status status;
        stream_->Finish(&status, this);
        await(1, deadline);
        stream_.reset();
        return failure_of(status);
    }

    grpc::CompletionQueue queue_;
    grpc::ClientContext context_;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<Request, Reply>> stream_;
    bool is_late_ = false;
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

void greet_all(const std::vector<std::pair<std::shared_ptr<grpc::Channel>, v1::Greeting>>& greetings, Deadline deadline,
               const std::function<void(std::size_t, const v1::Greeting*)>& take,
               const std::function<bool()>& is_enough) {
    struct Call {
        std::size_t place = 0;
        grpc::ClientContext context;
        std::unique_ptr<grpc::ClientAsyncResponseReader<v1::Greeting>> reader;
        v1::Greeting answer;
        grpc::Status status;
    };
    grpc::CompletionQueue queue;
    std::deque<Call> calls;
    for (const auto& [channel, greeting] : greetings) {
        Call& call = calls.emplace_back();
        call.place = calls.size() - 1;
        call.context.set_deadline(in_grpc(deadline));
        call.reader = v1::Hsm::Stub(channel).AsyncGreet(&call.context, greeting, &queue);
        call.reader->Finish(&call.answer, &call.status, &call);
    }
    for (std::size_t left = calls.size(); left > 0;) {
        void* tag = nullptr;
        bool is_done = false;
        if (queue.AsyncNext(&tag, &is_done, network::deadline_in(Milliseconds(20))) ==
            grpc::CompletionQueue::GOT_EVENT) {
            const Call& call = *static_cast<Call*>(tag);
            take(call.place, call.status.ok() ? &call.answer : nullptr);
            left--;
        }
        if (left == 0 || !is_enough()) continue;
        for (Call& call : calls) call.context.TryCancel();
    }
}

Failure Link::reach(Deadline deadline) {
    for (;;) {
        const grpc_connectivity_state state = channel_->GetState(true);
        if (state == GRPC_CHANNEL_READY) return {};
        if (state == GRPC_CHANNEL_TRANSIENT_FAILURE) { // only a call learns why
            Request request;
            Reply reply;
            request.set_function(v1::DESCRIBE);
            return call(request, reply, deadline);
        }
        if (!channel_->WaitForStateChange(state, in_grpc(deadline))) return {Failure::broken, "it does not answer"};
    }
}

std::unique_ptr<Line> Link::open() { return std::make_unique<Stream>(channel_); }

Failure Link::exchange(const Request& request, Reply& reply, Deadline deadline) {
    Idle taken;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
        taken = std::move(idle_.back());
        idle_.pop_back();
    }
    if (!taken.line) {
        if (Failure failure = reach(std::min(deadline, Clock::now() + balanced_life))) return failure;
        taken = {open(), Clock::now() + balanced_life};
    }
    if (Failure failure = taken.line->exchange(request, reply, deadline)) return failure;
    if (!is_balanced_) taken.until = Clock::now() + idle_life;
    if (Clock::now() < taken.until) {
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(taken));
    }
    return {};
}

Failure Link::call(const Request& request, Reply& reply, Deadline deadline) {
    grpc::ClientContext context;
    context.set_deadline(in_grpc(deadline));
    return failure_of(v1::Hsm::Stub(channel_).Call(&context, request, &reply));
}

void Link::tend() {
    channel_->WaitForStateChange(channel_->GetState(false), network::deadline_in(Milliseconds(1)));
    std::vector<Idle> expired; // ended after the lock is given up
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    for (Idle& one : std::exchange(idle_, {})) (now < one.until ? idle_ : expired).push_back(std::move(one));
}

} // namespace clhsm::remote
