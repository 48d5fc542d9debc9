// A throw-away PKI for tests and benchmarks. Its keys live in this process, and its arithmetic is not constant time.
#pragma once

#include "clients/rsu/format/curves.h"

namespace clhsm::traffic {

using rsu::Curve;

// Basic safety messages, CAMs, DENMs, and signal phase and timing.
constexpr std::array<std::uint32_t, 4> usual_psids{0x20, 0x24, 0x25, 0x82};

// As in North America.
constexpr std::uint16_t pseudonym_series = 1;
constexpr std::uint8_t pseudonyms_in_a_period = 20;
// The authority's region, by its UN M49 number.
constexpr std::uint16_t test_country = 840;

// A certificate and, unless a token has that, its private key.
struct Holder {
    // Random at each call. With `shows_point`, r is the whole point, as North American vehicles send it.
    Bytes sign_message(ByteView to_be_signed, bool with_certificate, bool shows_point) const;

    Curve curve = Curve::p256;
    Bytes private_key{};
    Bytes certificate{};
    rsu::ShortBytes hash{};
};

// Times are the system's, in microseconds.
struct Validity {
    std::int64_t start;
    std::uint16_t hours;
};

// A root, and beneath it an authority that issues to vehicles and roadside units.
class TestPki {
public:
    TestPki(Curve curve, Validity validity);

    const Holder& root() const { return root_; }
    const Holder& authority() const { return authority_; }

    Holder issue(bool is_implicit, Validity validity, const std::optional<rsu::Linkage>& linkage = {}) const;
    // An explicit certificate for a compressed key whose private half is elsewhere.
    Bytes certify(Curve curve, ByteView key, Validity validity) const;
    // The same authority's name with another key, whose certificates do not verify.
    TestPki impostor() const;

private:
    Holder root_;
    Holder authority_;
};

// Self-signed ones that sign trust lists.
Holder new_manager(Curve curve, Validity validity);
Holder new_elector(Validity validity);

} // namespace clhsm::traffic
