// The protocol's functions. Each returns its code, or throws. They may run on any thread.
#pragma once

#include "network/server/application.h"
#include "network/server/arguments.h"
#include "network/server/gathered_operations.h"
#include "pkcs11/embedded/functions.h"

namespace clhsm::server {

namespace embedded = pkcs11::embedded;
using v1::Reply;
using v1::Request;

// A request at its application's home.
struct Exchange {
    Application& application;
    const ClientLimits& limits;
    const Request& request;
    Reply& reply;

    embedded::Context context() const { return {*application.hsm(), dialect_of(request)}; }
};

// From GET_SLOT_LIST to GENERATE_RANDOM.
CK_RV serve_token_function(const Exchange& exchange);
// From CREATE_OBJECT to DECAPSULATE_KEY.
CK_RV serve_object_function(const Exchange& exchange, emulator::Session& session);
// From EXTRACT_OBJECTS to GET_TIME.
CK_RV serve_luna_function(const Exchange& exchange, emulator::Session& session);
// From START to FINISH.
CK_RV serve_part(const Exchange& exchange, emulator::Session& session);

// These two serve portable requests too. CHECK and OPERATE, which may be left to `gathered` unless that is null:
CK_RV serve_whole_operation(const std::shared_ptr<emulator::Hsm>& hsm, emulator::Partition& partition,
                            const Request& request, Reply& reply, GatheredOperations* gathered);
// BATCH, GET_DEVICE and WARM_UP:
CK_RV serve_batch(emulator::Hsm& hsm, CK_SESSION_HANDLE session, const ClientLimits& limits, const Request& request,
                  Reply& reply);

} // namespace clhsm::server
