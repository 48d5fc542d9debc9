#include "reference/packets.h"
#include "tests/support/shell.h"

namespace clhsm::test {
namespace {

// TS 35.223, set 1 of 128-EEA3.
struct PacketShell : Shell {
    std::string key = "173d14ba5003731d7a60049470f00a29";
    std::string text = "6cf65340735552ab0c9752fa6f9025fe0bd675d9005875b200";
    std::string ciphered = "a6c85fc66afb8533aafc2518dfe784940ee1e4b030238cc800";
    std::string pdcp = "clhsm pdcp --key-file key --count 0x66035492 --bearer 15 --direction 0 ";
    CLHSM_PACKET packet{0, 0, 0x66035492, 0, 15, 0, 0, 0, {}, {}};

    PacketShell() { put("key", key + "\n"); }
};

} // namespace

TEST_CASE_METHOD(PacketShell, "pdcp ciphers lines however they were saved, with no partition", "[programs]") {
    CHECK(output_of(pdcp + "--alg nea3 --bits 193", text) == ciphered + "\n");
    put("key", "\xef\xbb\xbf\"0x173D14BA5003731D7A60049470F00A29\"\r\n");
    put("list", "\xef\xbb\xbf \"0x" + text + "\" \r\n\r\n6C F6 53 40 " + text.substr(8, 40) + "7f");
    CHECK(output_of(pdcp + "--alg 128-EEA3 --bits 193 --same-count list") == ciphered + "\n" + ciphered + "\n");
    CHECK_HAS(run(pdcp + "--alg nea3 --bits 193 list").out, ciphered + "\nerror: this would reuse");
    put("key", text_of(hex(key)));
    const Bytes jumbo(9000, 0x42);
    CHECK(output_of(pdcp + "--alg nea3", to_hex(jumbo)) ==
          to_hex(plain::apply(CKM_CLHSM_NEA3, hex(key), packet, jumbo)) + "\n");
    CHECK(!std::filesystem::exists(home));
}

TEST_CASE_METHOD(PacketShell, "pdcp gives MACs, SIMON's blocks, and both halves of PDCP", "[programs]") {
    CHECK(output_of(pdcp + "--alg nia1", text) ==
          to_hex(plain::apply(CKM_CLHSM_NIA1, hex(key), packet, hex(text))) + "\n");
    CHECK(output_of("clhsm pdcp --alg nia0", text) == "00000000\n");
    CHECK(output_of("clhsm pdcp --alg nea0 --bits 12", "abcd") == "abc0\n");
    put("simon", "0001020308090a0b1011121318191a1b");
    CHECK(output_of("clhsm pdcp --alg simon --key-file simon", "756e64206c696b65") == "7aa0dfb920fcc844\n");
    CHECK(output_of("clhsm pdcp --alg simon --key-file simon --decrypt", "7aa0dfb920fcc844") == "756e64206c696b65\n");

    put("long", key + key);
    packet = {0, 0, packet.count + 1, 0, 15, 0, 2, 8, {1, 2, 3, 4, 5, 6}, {}};
    const std::string both = pdcp +
                             "--alg nea2 --integrity nia4 --integrity-key-file long --header-bytes 2 --mac-bytes 8 "
                             "--extra-iv 010203040506 --increment";
    const std::string lines = output_of(both, text + "\n" + text);
    CHECK(lines.ends_with(
        "\n" + to_hex(plain::protect(CKM_CLHSM_NEA2, hex(key), CKM_CLHSM_NIA4, hex(key + key), packet, hex(text))) +
        "\n"));
    CHECK(run(both + " --decrypt", lines + lines).out ==
          text + "\n" + text + "\nerror: the MAC is wrong\nerror: the MAC is wrong\n");
}

TEST_CASE_METHOD(PacketShell, "pdcp refuses a bad line alone, and bad options before it starts", "[programs]") {
    const Outcome outcome =
        run(pdcp + "--alg nea3 --bits 193 --same-count", "abc\n00\n" + std::string(70000, '0') + "\n" + text);
    CHECK(outcome.status == 1);
    CHECK(outcome.out ==
          "error: the line is not pairs of hex digits\nerror: the line has 8 bits, fewer than --bits\n"
          "error: the line is too long: the limit is 65,536 bytes\n" +
              ciphered + "\n");
    CHECK_HAS(run(pdcp + "--alg nea1", std::string(32770, '0')).out, "the limit is 16,384 bytes");
    CHECK_HAS(run(pdcp + "--alg simon", "00").out, "whole blocks");
    CHECK(run("clhsm pdcp --alg nea0 --count 0xffffffff --increment", "00\n00").out ==
          "00\nerror: COUNT has run out\n");
    for (const auto& [command, reason] : std::vector<std::pair<std::string, std::string>>{
             {pdcp + "--alg kuznyechik", "the key has 16 bytes"},
             {pdcp + "--alg 256-nea1", "--alg"},
             {pdcp + "--alg nia1 --mac-bytes 8", "only nia4 to nia6"},
             {pdcp + "--alg nea1 --integrity nia1", "--integrity-key-file is needed"},
             {"clhsm pdcp --alg nea1 --key-file key --count 1 --bearer 32 --direction 0", "from 0 to 31"},
             {"clhsm pdcp --alg nea1 --key-file key --count 1 --bearer 1", "are all needed"},
             {"clhsm pdcp --alg simon --key-file -", "standard input"}}) {
        const Outcome refused = run(command, text);
        CHECK((refused.status == 2 && refused.out.empty()));
        CHECK_HAS(refused.err, reason);
        CHECK(refused.err.find(key) == std::string::npos);
    }
}

} // namespace clhsm::test
