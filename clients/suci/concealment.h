// Lists of SUPIs into SUCIs, as a SIM makes them, through the batch interface.
#pragma once

#include "clients/suci/home_network_keys.h"

namespace clhsm::client {

struct Answer {
    bool is_refusal = false;
    std::string text; // the identifier, or why there is none
};

struct Concealment {
    const TokenSession* session = nullptr; // none for the null scheme
    HomeNetworkKey public_key{CK_INVALID_HANDLE, Scheme::null};
    std::uint8_t key_id = 0;
    std::size_t mnc_digits = 0;
    std::string routing_indicator = "0";
};

std::vector<Answer> conceal(const Concealment& how, std::span<const std::string_view> supis);

} // namespace clhsm::client
