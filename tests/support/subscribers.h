// One published subscriber, and what others have worked out for it.
#pragma once

#include "tests/support/shell.h"

namespace clhsm::test {

// TS 35.208 test set 1, with a SQN of 32 and an AMF of 8000. The rest is from Osmocom's library and Python's hmac.
namespace card {
inline const std::string ki = "465b5ce8b199b49faa5f0a2ee238a6bc";
inline const std::string op = "cdc202d5123e20f62b6d676ac72cb318";
inline const std::string opc = "cd63cb71954a9f4e48a5994e37a02baf";
inline const std::string rand = "23553cbe9637a89d218ae64dae47bf35";
inline const std::string network = "5G:mnc001.mcc001.3gppnetwork.org";
inline const std::string res = "a54211d5e3ba50bf";
inline const std::string ck_and_ik = "b40ba9a3c58b2a05bbf0d987b21bf8cbf769bcd751044604127672711c6d3441";
inline const std::string autn = "aa689c6483508000904cbb451b65def8";
inline const std::string kausf = "c23c8a6e9bcb3f55509735a88485b5ca03e42bae1db7fe961563a57a80d2e4f4";
inline const std::string xres_star = "f236a7417272bfb2d66d4d670733b527";
inline const std::string ck_and_ik_prime = "c3c61e3aaac4692cef9067c614940f5d9d3363da544b1f2a792724c801a5003a";
inline const std::string kasme =
    "e4903528c0cc772066d77f3de4f6855d26e7e75bc06642e69d05b284e7ee9007"; // for MCC 001 and MNC 01
inline const std::string auts = "451e8becb60ffb2881324b1e6fa3";         // from a SIM whose SQN is 0x1234
inline const std::string file = "imsi,ki,opc\n001010000000001," + ki + "," + opc + "\n";
} // namespace card

// A partition with the storage key `first`.
struct Subscribers : Shell {
    explicit Subscribers(const std::string& options = "") {
        LoggedIn::prepare(home);
        output_of("clhsm subscriber storage-key --label first " + options);
    }

    static std::string import_with(const std::string& options = "") {
        return "clhsm subscriber import --storage-key first " + options + " - ";
    }
    static std::string vector_under(const std::string& label = "first") {
        return "clhsm subscriber vector --storage-key " + label + " --sqn 000000000020 --amf 8000 --rand " +
               card::rand + " --network " + card::network;
    }
    const std::string vector = R"({"supi":"imsi-001010000000001","rand":")" + card::rand + R"(","autn":")" +
                               card::autn + R"(","xres_star":")" + card::xres_star + R"(","kausf":")" + card::kausf +
                               "\"}\n";
};

} // namespace clhsm::test
