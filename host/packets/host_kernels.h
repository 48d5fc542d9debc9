// The packet kernels as they were compiled for the host.
#pragma once

#include "host/packets/work.h"

namespace clhsm::host {

// It takes every algorithm but the null ones, at any length. The processor must have the instructions.
std::unique_ptr<PacketImplementation> make_host_kernels(InstructionSet instructions);

void expand_kuznyechik_key(ByteView key, ByteSpan round_keys);

} // namespace clhsm::host
