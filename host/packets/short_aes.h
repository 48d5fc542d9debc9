// NEA2 and NEA5 on x86's AES instructions. A library's call for each short packet takes longer than its rounds do.
#pragma once

#include "host/core/supply.h"
#include "host/packets/operation.h"

namespace clhsm::host {

class ShortAes : public PacketImplementation {
public:
    // Beyond this, a library's wider registers make up for its calls.
    static constexpr std::size_t longest = 512;

    // Ciphers and settles packets from the range's start, in one pass and whatever their lengths. It stops at the first
    // that is out of the ordinary, and returns its index. The operation only ciphers, and the caller has a hold.
    virtual std::size_t run_ordinary(const PacketOperation& operation, const Batch& batch, Range range) = 0;
};

// Null if the processor lacks them.
std::unique_ptr<ShortAes> make_short_aes();

} // namespace clhsm::host
