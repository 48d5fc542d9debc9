// From a PKI's response to a certificate and its private key in the token.
#pragma once

#include "clients/rsu/verifying/verifier.h"

namespace clhsm::rsu {

// Returns the certificate's id. Throws Unfit.
Id install(Verifier& verifier, client::Link& link, const std::string& label, const clhsm_rsu_response& given);

struct StoredCertificate {
    Bytes encoded;
    std::string key_label;
    Curve curve; // which an implicit one does not name
};

std::vector<StoredCertificate> certificates_under(client::Link& link, const std::string& label);

// With its key, and with `checks_chain` a chain that holds. Throws Unfit.
SignerPointer own_signer(Verifier& verifier, ByteView certificate, bool checks_chain);

} // namespace clhsm::rsu
