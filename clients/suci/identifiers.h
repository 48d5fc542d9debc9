// SUCIs and SUPIs as text (TS 29.503 annex C, TS 23.003 section 28.7).
#pragma once

#include "support/bytes.h"

#include <stdexcept>
#include <string>

namespace clhsm::client {

// Why one identifier is refused. The reason never quotes a SUPI.
class Refusal : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

enum class SupiType { imsi = 0, nai = 1, gli = 2, gci = 3 };
enum class Scheme { null = 0, profile_a = 1, profile_b = 2 };

// The part of a SUPI that is never concealed.
struct HomeNetwork {
    SupiType type = SupiType::imsi;
    std::string name; // "MCC-MNC", or a realm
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

Suci parse_suci(std::string_view text);
std::string format_suci(const Suci& suci);

// An IMSI does not show where its MNC ends, so it needs `mnc_digits`: 2 or 3.
Supi parse_supi(std::string_view text, std::size_t mnc_digits);
std::string format_supi(const Supi& supi);

// The subscriber's part as a profile conceals it: an MSIN in BCD, or a user name in UTF-8.
Bytes to_plaintext(const Supi& supi);
Supi from_plaintext(const HomeNetwork& home, ByteView plaintext);
Supi from_null_scheme(const Suci& suci);

bool is_routing_indicator(std::string_view text);

} // namespace clhsm::client
