#include "network/client/line.h"

#include "support/text.h"

#include <poll.h>
#include <sys/socket.h>

namespace clhsm::remote {

using network::ConnectionError;
using network::FrameKind;
using network::Message;

Failure failure_of(const ConnectionError& error, Failure::Kind kind) {
    return {kind, error.what(), error.cause() == ConnectionError::silent};
}

Failure Line::start(SSL_CTX* tls, const std::function<bool(const std::string&)>& admits, const Timeouts& timeouts,
                    v1::Welcome& welcome) try {
    stream_.send(bytes_of(network::preface), timeouts);
    if (tls != nullptr) {
        stream_.start_tls(*tls, network::Side::client);
        while (!stream_.shake_hands()) stream_.socket().wait(POLLIN, timeouts);
        if (!admits(stream_.peer_fingerprint())) return {Failure::unsent, "its certificate has been revoked"};
    }
    return receive(std::array<Message*, 1>{&welcome}, timeouts, false);
} catch (const ConnectionError& error) {
    return failure_of(error, Failure::unsent);
}

bool Line::has_ended() { return stream_.socket().is_ready(POLLIN); }

Failure Line::receive(std::span<Message* const> answers, const Timeouts& timeouts, bool is_alone) {
    spin_.wait(is_alone, [&](Clock::duration spin) { stream_.await_frame(timeouts, spin); });
    for (;;) {
        const network::Frame frame = stream_.receive_frame(INT_MAX - 1024, timeouts);
        const ScopeExit drop([&] { stream_.drop_frame(); });
        const auto rejected = [&](Failure::Kind kind) {
            return Failure{kind, printable(text_of(frame.parts.front()))};
        };
        const auto parse = [](Message* answer, ByteView part) {
            return answer->ParseFromArray(part.data(), static_cast<int>(part.size()));
        };
        switch (frame.kind) {
        case FrameKind::heartbeat: continue;
        case FrameKind::not_serving: return rejected(Failure::unknown);
        case FrameKind::busy: return rejected(Failure::busy);
        case FrameKind::denied: return rejected(Failure::refused);
        default:
            if (frame.kind == FrameKind::answers && std::ranges::equal(answers, frame.parts, parse)) return {};
            throw ConnectionError("its answer is malformed");
        }
    }
}

Failure Line::exchange(FrameKind kind, std::span<const Message* const> messages, std::span<Message* const> answers,
                       const Timeouts& timeouts, bool is_alone) {
    Failure::Kind outcome = Failure::unsent; // a server runs no part of a frame
    try {
        stream_.send_frame(kind, messages, timeouts);
        outcome = Failure::broken;
        return receive(answers, timeouts, is_alone);
    } catch (const ConnectionError& error) {
        return failure_of(error, outcome);
    }
}

Failure Line::exchange(const Request& request, Reply& reply, const Timeouts& timeouts) {
    return exchange(FrameKind::requests, std::array<const Message*, 1>{&request}, std::array<Message*, 1>{&reply},
                    timeouts);
}

void Line::close(const Timeouts& timeouts) try {
    shutdown(stream_.socket().number(), SHUT_WR);
    stream_.socket().wait(POLLIN, timeouts);
} catch (const ConnectionError&) { // the server will notice by itself
}

} // namespace clhsm::remote
