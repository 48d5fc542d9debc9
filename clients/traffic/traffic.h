// What a roadside unit hears: vehicles that each send ten signed messages a second.
#pragma once

#include "clhsm/rsu.h"
#include "clients/traffic/test_lists.h"

namespace clhsm::traffic {

constexpr std::size_t messages_per_second = 10;

struct Road {
    std::size_t vehicles = 50;
    std::size_t pseudonym_seconds = 60;
    double forged_share = 0.01;
    std::size_t revoked = 0;  // of the vehicles, by their linkage seeds
    bool is_implicit = false; // and then as in North America in all else too
    Curve curve = Curve::p256;
    clhsm_rsu_framing framing = CLHSM_RSU_BARE; // or GeoNetworking, WSMP or Ethernet
    std::int64_t start = 0;
};

struct Heard {
    Bytes frame;
    std::int64_t time = 0;
    clhsm_rsu_verdict verdict = CLHSM_RSU_VALID;

    clhsm_rsu_message as(clhsm_rsu_framing framing) const { return {frame.data(), frame.size(), time, framing}; }
};

// Every fifth message of a pseudonym carries its certificate, starting with the first. Vehicles change pseudonyms at
// different times. Half of the forgeries are altered messages, and half carry a certificate that an impostor issued.
class Traffic {
public:
    explicit Traffic(const Road& road);

    const TestPki& pki() const { return pki_; }
    Validity validity() const { return validity_; }
    // With the revoked vehicles, and others up to so many entries.
    Bytes linkage_crl(std::size_t entries, Validity validity) const;
    // The next messages, in the order of their times.
    std::vector<Heard> next(std::size_t count);

private:
    Heard message(std::size_t number);

    Road road_;
    Validity validity_;
    TestPki pki_;
    TestPki impostor_;
    std::vector<rsu::LinkageEntry> seeds_;
    std::vector<Holder> pseudonyms_;
    std::size_t sent_ = 0;
};

} // namespace clhsm::traffic
