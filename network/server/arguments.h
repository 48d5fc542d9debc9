// From a client's bytes to the arguments of a PKCS#11 function. No length or pointer of the client's is trusted.
#pragma once

#include "clhsm.pb.h"
#include "emulator/mechanisms/given_mechanism.h"

namespace clhsm::server {

// Gives an empty request, whose function is UNKNOWN, if the bytes are malformed or have too many fields.
void decode_request(ByteView bytes, v1::Request& request);

// PKCS#11 has no const, though it only reads these.
inline CK_BYTE* start_of(const std::string& bytes) {
    return reinterpret_cast<CK_BYTE*>(const_cast<char*>(bytes.data()));
}

inline const emulator::Dialect& dialect_of(const v1::Request& request) {
    return emulator::dialect_for(request.is_luna_client());
}

inline emulator::GivenMechanism mechanism_of(const v1::Request& request) {
    const v1::Mechanism& wire = request.mechanism();
    return {wire.type(), wire.parameter(), wire.parameter_size(), bytes_of(wire.memory()), dialect_of(request)};
}

// It points into the request.
class Template {
public:
    explicit Template(const google::protobuf::RepeatedPtrField<v1::Attribute>& wire);
    Template(const Template&) = delete;
    Template& operator=(const Template&) = delete;

    CK_ATTRIBUTE* data() { return attributes_.data(); }
    CK_ULONG size() const { return attributes_.size(); }

private:
    std::vector<CK_ATTRIBUTE> attributes_;
    std::vector<CK_ATTRIBUTE> elements_;
};

// The buffer of a call that returns bytes. It is the reply's data.
class Output {
public:
    // `most` bounds what the call could return, whatever room the client claims.
    Output(const v1::Request& request, v1::Reply& reply, std::size_t most);

    CK_BYTE* data() { return is_wanted_ ? start_of(reply_.data()) : nullptr; }
    CK_ULONG* size() { return &size_; }
    // Cuts the data to what the call has given, and passes its code on.
    CK_RV finish(CK_RV code);

private:
    v1::Reply& reply_;
    bool is_wanted_;
    CK_ULONG size_;
};

// Of PINs and templates.
void wipe_secrets(v1::Request& request);

} // namespace clhsm::server
