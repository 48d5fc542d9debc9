#pragma once

namespace clhsm::server {

// Has gRPC's own errors go to the server's log, so that every line of standard error is JSON.
void take_over_grpc_log();

} // namespace clhsm::server
