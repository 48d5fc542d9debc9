// SUCIs for the test key of profile A, and what `key list --json` says of them.
#pragma once

#include "support/utc.h"
#include "tests/network/network.h"

#include <nlohmann/json.hpp>

namespace clhsm::test {

inline std::string good_suci(unsigned id) {
    return "suci-0-274-012-678-1-" + std::to_string(id) + "-" + std::string(host::suci_a_examples.scheme_outputs[0]) +
           "\n";
}

inline std::string forged_suci(unsigned id) {
    std::string suci = good_suci(id);
    return suci.replace(suci.size() - 3, 2, "00");
}

inline std::string times(std::size_t count, const std::string& text) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
}

// "ID:good,wrong_mac,malformed,refused" for each key, in the order of that text.
inline std::string counts_in(const std::string& listing) {
    std::multiset<std::string> keys;
    for (const nlohmann::json& key : nlohmann::json::parse(listing)) {
        keys.insert(key.at("hn_id").dump() + ":" + key.at("good").dump() + "," + key.at("wrong_mac").dump() + "," +
                    key.at("malformed").dump() + "," + key.at("refused").dump());
    }
    std::string all;
    for (const std::string& key : keys) append_item(all, " ", key);
    return all;
}

} // namespace clhsm::test
