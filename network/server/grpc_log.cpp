#include "network/server/grpc_log.h"

#include "network/server/log.h"

#include <grpcpp/version_info.h>

// From 1.65 on, gRPC logs through Abseil.
#if GRPC_CPP_VERSION_MAJOR * 1000 + GRPC_CPP_VERSION_MINOR >= 1065
#include "support/handles.h"

#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink_registry.h>

namespace clhsm::server {

void take_over_grpc_log() {
    struct Sink : absl::LogSink {
        void Send(const absl::LogEntry& entry) override {
            if (entry.log_severity() < absl::LogSeverity::kError) return;
            log(Level::warning, "grpc", {{"reason", {entry.text_message().data(), entry.text_message().size()}}});
        }
    };
    static const Immortal<Sink> sink;
    absl::InitializeLog();
    absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
    absl::AddLogSink(&*sink);
}

} // namespace clhsm::server
#else
#include <grpc/support/log.h>

namespace clhsm::server {

void take_over_grpc_log() {
    gpr_set_log_function([](gpr_log_func_args* line) { log(Level::warning, "grpc", {{"reason", line->message}}); });
}

} // namespace clhsm::server
#endif
