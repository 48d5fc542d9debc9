// A workload of single calls, whose results are checked after the timed run.
#pragma once

#include "bench/harness/items.h"

namespace clhsm::bench {

struct Scenario {
    std::function<Bytes(reference::Random&)> input;
    std::size_t output_size;
    std::function<CK_RV(CK_SESSION_HANDLE, ByteSpan input, ByteSpan output)> call;
    std::function<bool(ByteView input, ByteView output)> check; // several threads call it at once
};

template <class Start, class Call>
CK_RV init_and_call(Start start, Call call, CK_SESSION_HANDLE handle, CK_MECHANISM mechanism, CK_OBJECT_HANDLE key,
                    ByteSpan input, ByteSpan output) {
    CK_ULONG size = output.size();
    const CK_RV code = start(handle, &mechanism, key);
    return code != CKR_OK ? code : call(handle, input.data(), input.size(), output.data(), &size);
}

// These sign any message, but ECDSA a digest of 32 bytes.
Scenario rsa_signing(const client::TokenSession& session, bool is_pss);
Scenario ecdsa_sign(const client::TokenSession& session);

enum class Handshake { rsa, ecdsa, post_quantum };
// A TLS 1.3 server's key exchange, and its signature.
Scenario handshake(const client::TokenSession& session, Handshake kind);

} // namespace clhsm::bench
