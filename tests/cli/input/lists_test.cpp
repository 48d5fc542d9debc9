// SUCIs and SUPIs in logs, spreadsheets and protocol analysers' hex.
#include "cli/input/identifier_search.h"
#include "tests/clients/sidf/sidf.h"

namespace clhsm::test {
namespace {

constexpr const char* clear_suci = "suci-0-208-93-0-0-0-00007487";
constexpr const char* its_supi = "imsi-2089300007487\n";

std::string found_by(std::optional<cli::ListValue> (*find)(std::string_view), const std::string& line) {
    const cli::ListValue value = find(line).value_or(cli::ListValue{"nothing"});
    return value.fault != nullptr ? value.fault : std::string(value.text);
}

struct Lists : Shell {
    Lists() { LoggedIn::prepare(home); }

    std::string decrypted(const std::string& list) const { return run("clhsm suci decrypt", list).out; }
    std::string encrypted(const std::string& list) const {
        return run("clhsm suci encrypt --hn-id 0 --mnc-digits 2", list).out;
    }
};

} // namespace

TEST_CASE("An identifier is found wherever a log puts it", "[text]") {
    const std::vector<std::pair<std::string, std::string>> surroundings{
        {"", ""},
        {"03/04 09:15:02.114: [gmm] INFO: [", "] SUCI (gmm.c:120)"},
        {"[INFO][AMF][Gmm][amf_ue_ngap_id:RU:1,AU:1(3GPP)] MobileIdentity5GS: SUCI[", "]"},
        {"| 200 | 127.0.0.9 | POST | /nudm-ueau/v1/", "/security-information/generate-auth-data |"},
        {R"({"supiOrSuci":")", R"(","servingNetworkName":"5G:mnc093.mcc208.3gppnetwork.org"})"},
        {"\x1b[32m", "\x1b[0m registered"},
        {"id=", " status=200"},
        {"got '", "'."}};
    for (const auto& [before, after] : surroundings) {
        for (const std::string suci : {clear_suci, "SUCI-0-001-01-0fff-1-30-00FF", "suci-1-a-b.org-84-1-2-00ff",
                                       "suci-3-a.org-1-0-0-00-00-5E", "type1.rid6.schid0.useridfirst.last@example.org"})
            CHECK(found_by(cli::find_suci, std::string(before).append(suci).append(after)) == suci);
        for (const std::string supi : {"imsi-001011234567891", "nai-o'neil@example.org"})
            CHECK(found_by(cli::find_supi, std::string(before).append(supi).append(after)) == supi);
    }
    CHECK(found_by(cli::find_supi, "known as nai-me@example.org.") == "nai-me@example.org");
    CHECK(found_by(cli::find_supi, "imsi-001011234567891 200 OK") == "imsi-001011234567891");
    for (const char* line : {"Unknown UE by SUCI", "site chennai-2@example.org", "imsi-catcher"})
        CHECK((!cli::find_suci(line) && !cli::find_supi(line)));
}

TEST_CASE_METHOD(Lists, "A line gives no SUPI if it has two identifiers, or one whose end is in doubt", "[sidf]") {
    const std::string suci = clear_suci;
    CHECK(decrypted("[gmm] INFO: [" + suci + "] SUCI (gmm.c:120)") == its_supi);
    for (const auto& [line, reason] : std::vector<std::pair<std::string, const char*>>{
             {suci + " became " + suci + "1", "two SUCIs"},
             {"[" + suci + "],type1.rid6.schid0.useridme@a.b", "two SUCIs"},
             {"suci-0-208-93-0-0-0-0000 7487", "could be part of it"},
             {"suci-0-208-93-0-0-0-0000\u00a07487", "not an MSIN"},
             {"suci-0-208-93-0-0-0-0000%7487", "not an MSIN"},
             {"suci-1-a.org-0-0-0-first last", "not clear where"},
             {"suci-1-a.org-0-0-0-first,last", "not clear where"},
             {"[gmm] INFO: Registration request", "not a SUCI"}}) {
        const std::string answer = decrypted(line);
        CHECK(answer.starts_with("error: "));
        CHECK_HAS(answer, reason);
    }
    CHECK(encrypted("[amf] INFO: [imsi-2089300007487:1] released") == suci + "\n");
    CHECK_HAS(encrypted("imsi-2089300007487 imsi-2089300007488"), "two SUPIs");
    CHECK_HAS(encrypted("imsi-20893 00007487"), "could be part of it");
}

TEST_CASE_METHOD(Lists, "A mobile identity is read however an analyser copies it", "[sidf]") {
    for (const char* line :
         {"0102f839f0ff000000004778", "01 02f839 f0ff 00 00 00004778", "01:02:F8:39:F0:FF:00:00:00:00:47:78",
          "0x01, 0x02, 0xf8, 0x39, 0xf0, 0xff, 0x00, 0x00, 0x00, 0x00, 0x47, 0x78",
          "00 0c 01 02 f8 39 f0 ff 00 00 00 00 47 78", "77000c0102f839f0ff000000004778"})
        CHECK(decrypted(line) == its_supi);
    const std::string name(256, 'u');
    const std::string nai = "11" + to_hex(bytes_of("type1.rid0.schid0.userid" + name + "@a.b"));
    CHECK(decrypted("011d" + nai) == "nai-" + name + "@a.b\n");
    for (const char* line : {"000d0102f839f0ff000000004778", "f202f839cafe0000000001"})
        CHECK_HAS(decrypted(line), "is no SUCI");
}

TEST_CASE_METHOD(Lists, "A CSV file gives one answer for each row, from the column that its header names", "[sidf]") {
    const std::string suci = clear_suci;
    const std::string twice = std::string(its_supi) + its_supi;
    for (std::string table : {"time,SUCI,note\n1," + suci + ",x\n2,\"01 02f839 f0ff 00 00 00004778\",y",
                              "Export of today\n\n,suci \r\n," + suci + "\r\n,\r\n,suci \r\n," + suci + ",,\r\n",
                              "note,\"Suci\"\n\"not " + suci + "1,\nnor \"\"this\"\"\"," + suci + "\n," + suci}) {
        for (const char separator : {';', '\t', ','}) {
            std::replace_if(
                table.begin(), table.end(), [](char c) { return c == ',' || c == ';' || c == '\t'; }, separator);
            INFO(table);
            CHECK(output_of("clhsm suci decrypt", table) == twice);
        }
    }
    CHECK(encrypted("ICCID;IMSI;SUPI\n8933000000000000001;2089300007487;imsi-2089300007487\n2;=\"2089300007487\";") ==
          suci + "\n" + suci + "\n");
    for (const auto& [row, reason] : {std::pair("a,,", "no identifier"),
                                      {"a,b,001011234567891,x", "more cells"},
                                      {"a,001011234567891,imsi-001011234567892", "two identifiers"},
                                      {"a,1011234567891", "leading zeros"},
                                      {"a,1.01123E+12", "not a SUPI"}}) {
        const std::string answers = encrypted("name,imsi,supi\n" + std::string(row) + "\nb,2089300007487");
        CHECK_HAS(answers, reason);
        CHECK(answers.substr(answers.find('\n') + 1) == suci + "\n");
    }
    const Outcome open = run("clhsm suci decrypt", "SUCI,note\n" + suci + "\n" + suci + ",\"oops\n" + suci);
    CHECK((open.status == 2 && open.out == its_supi));
    CHECK_HAS(open.err, "never closed");
}

TEST_CASE_METHOD(Lists, "A CSV file of many blocks keeps its rows in order", "[sidf]") {
    CHECK(output_of(R"(seq 100000 160000 >numbers; (echo note,IMSI; sed 's/.*/"two\nlines)" + std::string(80, '.') +
                    R"(",20893&/' numbers) >table; clhsm suci encrypt --hn-id 0 --mnc-digits 2 table |)"
                    " cut -d - -f 8 | cmp - numbers")
              .empty());
}

} // namespace clhsm::test
