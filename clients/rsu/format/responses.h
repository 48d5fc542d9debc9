// The layers in which an SCMS sends a unit its certificate: CAMP's, and IEEE 1609.2.1's.
#pragma once

#include "clients/rsu/format/structures.h"

namespace clhsm::rsu {

// Views of the bytes that came. It has either a certificate, or data that decrypts to another Response.
struct Response {
    // Throws Unfit.
    explicit Response(ByteView bytes);

    std::optional<Envelope> envelope; // if it is signed
    std::optional<EncryptedData> encrypted;
    ByteView certificate;
    ByteView reconstruction; // the private key's, if it has one
};

} // namespace clhsm::rsu
