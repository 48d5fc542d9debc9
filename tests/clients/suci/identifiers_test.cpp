#include "clients/suci/identifiers.h"

#include "reference/curves.h"
#include "tests/support/catch.h"

namespace clhsm::test {

using namespace client;

TEST_CASE("A SUCI keeps the leading zeros of its MNC and routing indicator", "[text]") {
    for (const char* text : {"suci-0-001-01-0-1-30-00ff", "suci-0-001-001-0017-2-255-00ff",
                             "suci-1-my-1-2-realm.org-84-2-250-00ff", "suci-3-operator.com-012-0-0-00-00-5E-00-53-00"})
        CHECK(format_suci(parse_suci(text)) == text);
    CHECK(parse_suci("suci-1-my-1-2-realm.org-84-2-250-00FF").home.name == "my-1-2-realm.org");
}

TEST_CASE("The null scheme's output is already text", "[text]") {
    const auto supi = [](const char* text) { return format_supi(from_null_scheme(parse_suci(text))); };
    CHECK(supi("suci-0-208-93-0-0-0-00007487") == "imsi-2089300007487");
    CHECK(supi("suci-3-operator.com-012-0-0-00-00-5E-00-53-00") == "gci-00-00-5E-00-53-00@operator.com");
    CHECK(supi("type1.rid678.schid0.useridfirst.last@example.com") == "nai-first.last@example.com");
}

TEST_CASE("Fillers that a core has left in a SUCI's digits are dropped", "[text]") {
    for (const char* text :
         {"suci-0-208-93-0fff-0-0-123456789", "suci-0-208-93-FFFF-0-0-123456789f", "suci-0-208-93F--0-0-123456789",
          "type0.rid0fff.schid0.userid123456789@5gc.mnc093.mcc208.3gppnetwork.org"}) {
        CHECK(parse_suci(text, 2).routing_indicator == "0");
        CHECK(format_supi(from_null_scheme(parse_suci(text, 2))) == "imsi-20893123456789");
    }
    CHECK(format_suci(parse_suci("suci-1-a-b.org-678f-0-0-u-1")) == "suci-1-a-b.org-678-0-0-u-1");
    for (const char* routing : {"0f1f", "1234f", "0ffff"})
        CHECK_HAS(thrown_by([&] { parse_suci("suci-0-208-93-" + std::string(routing) + "-0-0-1"); }),
                  "routing indicator");
    CHECK_HAS(thrown_by([] { from_null_scheme(parse_suci("suci-0-208-93-0-0-0-1234f")); }), "not an MSIN");
}

TEST_CASE("The NAI form gives the same scheme output as the hyphenated one", "[text]") {
    CHECK(format_suci(parse_suci("type1.rid678.schid1.hnkey27.ecckeyAA.cipBB.macCC@example.org")) ==
          "suci-1-example.org-678-1-27-aabbcc");
    CHECK(format_suci(parse_suci("nai-1-" + to_hex(bytes_of("type1.rid6.schid0.useridme@a.b")))) ==
          "suci-1-a.b-6-0-0-me");
    CHECK_HAS(thrown_by([] { parse_suci("type1.rid6.schid0.useridme@a.b,c"); }), "realm");
}

TEST_CASE("An IMSI in NAI form gets the MNC that its length or a setting gives, and is never guessed", "[text]") {
    const auto supi = [](const std::string& msin, const std::string& realm, std::size_t mnc_digits = 0) {
        const std::string text = "type0.rid678.schid0.userid" + msin + "@" + realm;
        return format_supi(from_null_scheme(parse_suci(text, mnc_digits)));
    };
    const std::string realm = "5gc.mnc015.mcc234.3gppnetwork.org";
    CHECK(supi("0999999999", realm) == "imsi-234150999999999");
    CHECK(supi("0999999999", "5GC.nid000007ed9d5.MNC015.MCC234.3GPPNETWORK.ORG") == "imsi-234150999999999");
    CHECK_HAS(thrown_by([&] { supi("123456789", realm); }), "ambiguous MNC");
    CHECK(supi("123456789", realm, 3) == "imsi-234015123456789");
    CHECK(supi("123456789", "5gc.mnc410.mcc310.3gppnetwork.org") == "imsi-310410123456789");
    CHECK_HAS(
        thrown_by([&] { from_plaintext(parse_suci("type0.rid0.schid0.userid1@" + realm).home, hex("21436587f9")); }),
        "ambiguous MNC");
    CHECK(supi("123456789", realm, 2) == "imsi-23415123456789");
    CHECK(supi("1234", realm, 3) == "imsi-2340151234");
    CHECK(supi("1234", "5gc.mnc410.mcc310.3gppnetwork.org", 2) == "imsi-3104101234");
    CHECK_HAS(thrown_by([&] { supi("1234", realm); }), "x-mnc-digits");
    CHECK_HAS(thrown_by([&] { supi("0999999999", realm, 3); }), "not an MSIN");
    for (const char* other :
         {"", "example.org", "5gc.mnc015.mcc234.example.org", "5gc.mnc015.mcc234.3gppnetwork.org.a"})
        CHECK_HAS(thrown_by([&] { supi("0999999999", other); }), "realm needs the form");
}

TEST_CASE("A mobile identity reads as the SUCI that an AMF would write for it", "[text]") {
    const auto text = [](const std::string& contents) { return format_suci(parse_mobile_identity(hex(contents))); };
    CHECK(text("0102f839f0ff000000004778") == "suci-0-208-93-0-0-0-00007487");
    CHECK(text("011300140071000021436587f9") == "suci-0-310-410-0017-0-0-123456789");
    CHECK(text("0100f11076f802ff03abcd") == "suci-0-001-01-678-2-255-03abcd");
    CHECK(text("f900f110fffff11e00") == "suci-0-001-01-0-1-30-00"); // spare bits, and no routing indicator
    CHECK(text("11" + to_hex(bytes_of("type1.rid678.schid0.useriduser17@example.com"))) ==
          "suci-1-example.com-678-0-0-user17");
    for (const auto& [contents, reason] : {std::pair("", "is no SUCI"),
                                           {"f202f839cafe0000000001", "is no SUCI"},
                                           {"0102f839f0ff0000", "cut short"},
                                           {"010af839f0ff000000", "MCC"},
                                           {"0102f8390fff000000", "routing indicator"},
                                           {"0102f839f0ff0e0000", "protection scheme"},
                                           {"11", "not a SUCI"}})
        CHECK_HAS(thrown_by([&, contents = contents] { text(contents); }), reason);
}

TEST_CASE("An MSIN's digits stay in order, and only a final filler is dropped", "[text]") {
    const HomeNetwork home{SupiType::imsi, "001-01"};
    CHECK(format_supi(from_plaintext(home, hex("2143658719"))) == "imsi-001011234567891");
    CHECK(format_supi(from_plaintext(home, hex("21436587f9"))) == "imsi-00101123456789");
    CHECK(to_hex(to_plaintext(parse_supi("imsi-001011234567891", 2))) == "2143658719");
    CHECK(to_hex(to_plaintext(parse_supi("001001123456789", 3))) == "21436587f9");
    for (const char* plaintext : {"", "ff", "21f365", "2143ff", "1f", "21a3", "2143658719f2"})
        CHECK_HAS(thrown_by([&] { from_plaintext(home, hex(plaintext)); }), "not an MSIN");
}

TEST_CASE("A concealed user name cannot add a line, a realm or a terminal command", "[text]") {
    const HomeNetwork home{SupiType::nai, "example.org"};
    CHECK(format_supi(from_plaintext(home, bytes_of("j\u00fcrgen"))) == "nai-j\u00fcrgen@example.org");
    for (const char* name : {"", "a\nimsi-001010000000001", "a@other.org", "a\x1b[2J", "a b", "\xff", "\xc0\xaf",
                             "a\xe2\x80\xa8", "a\xc2\x9b"})
        CHECK_HAS(thrown_by([&] { from_plaintext(home, bytes_of(name)); }), "not a user name");
}

TEST_CASE("A malformed identifier is refused with the part that is wrong", "[text]") {
    const std::vector<std::pair<const char*, const char*>> cases{{"imsi-001010000000001", "not a SUCI"},
                                                                 {"suci-9-001-01-0-1-1-00", "SUPI type"},
                                                                 {"suci-0-001-01-0-1-1", "needs the fields"},
                                                                 {"suci-0-01-01-0-1-1-00", "MCC"},
                                                                 {"suci-0-001-1-0-1-1-00", "MNC"},
                                                                 {"suci-0-001-01-12345-1-1-00", "routing indicator"},
                                                                 {"suci-0-001-01-0-3-1-00", "protection scheme"},
                                                                 {"suci-0-001-01-0-1-256-00", "key id"},
                                                                 {"suci-0-001-01-0-1-1-0", "hex digits"},
                                                                 {"suci-0-001-01-0-1-1-0g", "hex digits"},
                                                                 {"suci-1-realm-1", "too few fields"},
                                                                 {"type1.rid1.schid1.hnkey1.cip00.mac00@r", "lacks"},
                                                                 {"type1.rid1.schid0.useridx", "realm"}};
    for (const auto& entry : cases) CHECK_HAS(thrown_by([&] { parse_suci(entry.first); }), entry.second);
    for (const char* text : {"imsi-0010112345678912", "imsi-00101", "imsi-00101x", "hello"})
        CHECK_HAS(thrown_by([&] { parse_supi(text, 2); }), "not a SUPI");
}

TEST_CASE("Mangled SUCIs are refused or come back the same through their text", "[text]") {
    const std::array<std::string, 3> seeds{"suci-0-001-01-0-1-30-00ff", "suci-1-a-b.org-84-0-0-u-1",
                                           "type1.rid6.schid1.hnkey2.ecckeyAA.cipBB.macCC@e.org"};
    const std::string alphabet = "-.@0129af \xff";
    reference::Random random(1); // NOLINT(cert-msc51-cpp): seeded on purpose
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        std::string text = seeds.at(random() % seeds.size());
        for (std::uint64_t edits = 1 + random() % 3; edits > 0; edits--)
            text.replace(random() % text.size(), random() % 3, random() % 2, alphabet[random() % alphabet.size()]);
        std::string canonical;
        try {
            canonical = format_suci(parse_suci(text));
        } catch (const Refusal&) {
            continue;
        }
        accepted++;
        if (format_suci(parse_suci(canonical)) != canonical) FAIL(printable(text));
    }
    CHECK(accepted > 1000);
}

TEST_CASE("Exactly the hex digits have a value", "[text]") {
    for (int code = 0; code < 256; code++) {
        const std::size_t expected = std::string_view("0123456789abcdef").find(static_cast<char>(std::tolower(code)));
        CHECK(hex_digit(static_cast<char>(code)) == static_cast<int>(expected));
        for (std::size_t place = 0; place < 10; place++) {
            std::string text = "09afAF90fa";
            text[place] = static_cast<char>(code);
            const std::optional<Bytes> bytes = parse_hex(text);
            std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
            CHECK((bytes ? to_hex(*bytes) == text : expected == std::string_view::npos));
            CHECK(bytes.has_value() == (expected != std::string_view::npos));
        }
    }
}

} // namespace clhsm::test
