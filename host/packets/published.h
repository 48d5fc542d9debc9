#pragma once

#include "host/packets/operation.h"

namespace clhsm::host {

struct PublishedExample {
    Bytes key;
    PacketParameters parameters;
    Bytes input;
    Bytes output;
};

// For any algorithm but the null ones.
PublishedExample published_example(Algorithm algorithm);

} // namespace clhsm::host
