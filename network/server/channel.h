// gRPC's channels from one member to another.
#pragma once

#include "network/trust/credentials.h"

#include <absl/synchronization/mutex.h>
#include <grpc/support/time.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <chrono>

namespace clhsm::server {

// Debian builds Abseil with its search for deadlocks on, which puts all of gRPC's locks behind one more.
inline void speed_up_locks() { absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore); }

// By a clock that no one can set.
inline gpr_timespec deadline_in(std::chrono::nanoseconds patience) {
    return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_nanos(patience.count(), GPR_TIMESPAN));
}

// A member that is silent for `silence` counts as gone.
inline std::shared_ptr<grpc::Channel> make_channel(const std::string& target,
                                                   const std::shared_ptr<grpc::ChannelCredentials>& credentials,
                                                   std::chrono::milliseconds silence) {
    const auto milliseconds = static_cast<int>(silence.count());
    grpc::ChannelArguments arguments;
    arguments.SetSslTargetNameOverride(network::member_host_name);
    arguments.SetMaxReceiveMessageSize(-1);
    for (const auto& [name, value] : {std::pair(GRPC_ARG_KEEPALIVE_TIME_MS, milliseconds / 4),
                                      {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, milliseconds - milliseconds / 4},
                                      {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
                                      {GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100},
                                      {GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000},
                                      {GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5000}, // which is the time to connect in
                                      {GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000},
                                      {GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1},
                                      {GRPC_ARG_ENABLE_HTTP_PROXY, 0},
                                      {GRPC_ARG_ENABLE_CHANNELZ, 0},
                                      {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20}})
        arguments.SetInt(name, value);
    return grpc::CreateCustomChannel(target, credentials, arguments);
}

} // namespace clhsm::server
