// PKCS#10 (RFC 2986), for a key that signs elsewhere. Everything here throws std::runtime_error.
#pragma once

#include "clhsm/cryptoki.h"
#include "support/bytes.h"

#include <functional>
#include <string>

namespace clhsm::cli {

struct AlternativeNames {
    std::vector<std::string> hosts;
    std::vector<std::string> addresses;
    std::vector<std::string> uris;
};

class RequestedNames {
public:
    // The subject is as `openssl req -subj` takes it. Without one, it is the first host's name.
    RequestedNames(std::string subject, const AlternativeNames& others);

    using Sign = std::function<Bytes(CK_MECHANISM_TYPE mechanism, ByteView message)>;
    // In DER.
    Bytes request_for(CK_KEY_TYPE type, ByteView public_key_info, const Sign& sign) const;

private:
    Bytes subject_;
    Bytes attributes_;
};

} // namespace clhsm::cli
