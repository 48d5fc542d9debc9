// The examples of TS 33.501 annex C.4, whose keys are published. Each profile has an MSIN and a user name.
#pragma once

#include <array>
#include <string_view>

namespace clhsm::host {

struct SuciExamples {
    std::string_view private_key;
    std::array<std::string_view, 2> scheme_outputs;
};

constexpr std::array<std::string_view, 2> suci_example_plaintexts{"00012080f6", "766572796c6f6e67757365726e616d6531"};

constexpr SuciExamples suci_a_examples{"c53c22208b61860b06c62e5406a7b330c2b577aa5558981510d128247d38bd1d",
                                       {"b2e92f836055a255837debf850b528997ce0201cb82adfe4be1f587d07d8457d"
                                        "cb02352410cddd9e730ef3fa87",
                                        "977d8b2fdaa7b64aa700d04227d5b440630ea4ec50f9082273a26bb678c92222"
                                        "8e358a1582adb15322c10e515141d2039a12e1d7783a97f1ac"}};

constexpr SuciExamples suci_b_examples{"f1ab1074477ebcc7f554ea1c5fc368b1616730155e0041ac447d6301975fecda",
                                       {"039aab8376597021e855679a9778ea0b67396e68c66df32c0f41e9acca2da9b9d1"
                                        "46a33fc2716ac7dae96aa30a4d",
                                        "03759bb22c563d9f4a6b3c1419e543fc2f39d6823f02a9d71162b39399218b244b"
                                        "be22d8b9f856a52ed381cd7eaf4cf2d5253cddc61a0a7882eb"}};

} // namespace clhsm::host
