// gRPC's generated code, with the server's own way of reading a request. Include it in no other way.
#pragma once

#include "network/server/arguments.h"

#include <grpcpp/impl/codegen/proto_utils.h>

template <>
class grpc::SerializationTraits<clhsm::v1::Request> {
public:
    static Status Serialize(const clhsm::v1::Request& request, ByteBuffer* buffer, bool* owns_buffer) {
        return GenericSerialize<ProtoBufferWriter, clhsm::v1::Request>(request, buffer, owns_buffer);
    }

    // A malformed request gets an answer like any other, and is counted.
    static Status Deserialize(ByteBuffer* buffer, clhsm::v1::Request* request) {
        Slice whole;
        Status status = buffer->TrySingleSlice(&whole).ok() ? Status::OK : buffer->DumpToSingleSlice(&whole);
        buffer->Clear();
        clhsm::server::decode_request({whole.begin(), whole.size()}, *request);
        return status;
    }
};

#include "clhsm.grpc.pb.h"
