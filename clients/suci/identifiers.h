// SUCIs and SUPIs as text (TS 29.503 annex C, TS 23.003 section 28.7), and SUCIs as a UE sends them (TS 24.501).
#pragma once

#include "clhsm/sidf.h"
#include "support/bytes.h"

#include <stdexcept>
#include <string>

namespace clhsm::client {

// Why one identifier is refused. The reason never quotes a SUPI.
class Refusal : public std::runtime_error {
public:
    explicit Refusal(const char* reason, clhsm_sidf_status status = CLHSM_SIDF_MALFORMED)
        : std::runtime_error(reason), status_(status) {}
    clhsm_sidf_status status() const { return status_; }

private:
    clhsm_sidf_status status_;
};

enum class SupiType { imsi = 0, nai = 1, gli = 2, gci = 3 };
enum class Scheme { null = 0, profile_a = 1, profile_b = 2, mlkem1024 = 0xc, xwing = 0xd };

constexpr bool is_quantum_safe(Scheme scheme) { return scheme >= Scheme::mlkem1024; }

// The part of a SUPI that is never concealed.
struct HomeNetwork {
    SupiType type = SupiType::imsi;
    std::string name;               // "MCC-MNC", or a realm
    bool mnc_may_be_padded = false; // from a realm, where mnc015 is 15 or 015
};

struct Supi {
    HomeNetwork home;
    std::string subscriber; // the MSIN's digits, or a user name
};

struct Suci {
    HomeNetwork home;
    std::string routing_indicator = "0";
    Scheme scheme = Scheme::null;
    std::uint8_t key_id = 0;
    Bytes output{}; // for the null scheme, the subscriber's text
};

// All of these but the formatters throw Refusal.

// An IMSI in NAI form pads its MNC to three digits. With `mnc_digits` 0, only an MSIN of ten digits tells.
Suci parse_suci(std::string_view text, std::size_t mnc_digits = 0);
// The contents of a 5GS mobile identity (TS 24.501 section 9.11.3.4).
Suci parse_mobile_identity(ByteView contents, std::size_t mnc_digits = 0);
std::string format_suci(const Suci& suci);

// An IMSI does not show where its MNC ends, so it needs `mnc_digits`: 2 or 3.
Supi parse_supi(std::string_view text, std::size_t mnc_digits);
std::string format_supi(const Supi& supi);

// The subscriber's part as a profile conceals it: an MSIN in BCD, or a user name in UTF-8.
Bytes to_plaintext(const Supi& supi);
Supi from_plaintext(const HomeNetwork& home, ByteView plaintext);
Supi from_null_scheme(const Suci& suci);

bool is_routing_indicator(std::string_view text);
// Letters, digits, hyphens, dots and anything beyond ASCII (RFC 7542), and the underscores that host names have too.
bool may_be_in_realm(char character);

} // namespace clhsm::client
