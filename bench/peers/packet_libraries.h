// The libraries that users would otherwise call, each at its best: keys expanded and IVs made beforehand.
#pragma once

#include "bench/workloads/packet_traffic.h"

namespace clhsm::bench {

struct Rival {
    std::string name;
    // Fills in those results. Each one is for one thread at a time.
    std::function<void(std::size_t begin, std::size_t end)> run;
};

// intel-ipsec-mb for NEA1 to NEA3, or else OpenSSL for AES and its GOST engine for Kuznyechik. Nothing if none of them
// is here and takes such packets.
std::optional<Rival> rival_for(const PacketKind& kind, const Bearers& bearers, const Traffic& traffic);

} // namespace clhsm::bench
