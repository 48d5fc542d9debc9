#include "host/crypto/cipher.h"
#include "tests/support/subscribers.h"

#include <nlohmann/json.hpp>

namespace clhsm::test {
namespace {

std::string replaced(std::string text, const std::string& part, const std::string& by) {
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += by.size())
        text.replace(at, part.size(), by);
    return text;
}

// With the card's values for their names.
std::string filled(const std::string& text) {
    return replaced(replaced(replaced(replaced(text, "%I", "001010000000001"), "%K", card::ki), "%C", card::opc), "%O",
                    card::op);
}

constexpr const char* out_file =
    "*HEADER DESCRIPTION\n*****\nCustomer : A Ki and IMSI shop\nQuantity: 1\nTransport_key: 000\n*****\n"
    "Var_In_List:\nIMSI: %I\n*OUTPUT VARIABLES\nVar_Out: ICCID/IMSI/Code ADM/KI/OPC\n\n8900100000000000012F %I\t1234  "
    "%K %C\n";

} // namespace

TEST_CASE_METHOD(Subscribers, "Vendors' files give the same subscriber, however they are laid out", "[subscribers]") {
    put("op", card::op + "\n");
    for (const auto& [file, options] : std::initializer_list<std::pair<const char*, const char*>>{
             {"\xef\xbb\xbfOPC;PIN1;Ki;IMSI\r\n\r\n%C;\"1;2\";%K;=\"%I\"\r\nOPC;PIN1;Ki;IMSI\r\n", ""},
             {"Batch 7\n\"imsi\",\"note\",\"ki\",\"op\",\"opc\",\n\"imsi-%I\",\"two\nlines\",\"0x%K\",\"%O\",\"\",",
              ""},
             {"IMSI\tK\tOP\tAlgorithm\n%I\t465B5CE8 B199B49F AA5F0A2E E238A6BC\t%O\tMILENAGE\n", "--format open5gs"},
             {"imsi ki\n%I %K\n", "--op-file op --format free5gc"},
             {out_file, "--format Open5GS"}}) {
        INFO(file);
        const std::string record = output_of(import_with(options), filled(file));
        for (const std::string& secret : {card::ki, card::op, card::opc})
            CHECK(record.find(secret) == std::string::npos);
        CHECK(output_of(vector_under(), record) == vector);
    }
    const auto record = nlohmann::json::parse(
        output_of(import_with(), filled("iccid,imsi,ki,opc,amf,sqn\n8900100000000000012F,%I,%K,%C,B9B9,FF9BB4D0B607")));
    CHECK((record["iccid"] == "8900100000000000012" && record["authenticationManagementField"] == "b9b9" &&
           record["sequenceNumber"]["sqn"] == "ff9bb4d0b607" && record["protectionParameterId"] == "first"));
}

TEST_CASE_METHOD(Subscribers, "A rounded ICCID is refused where it would be printed", "[subscribers]") {
    const std::string file = filled("iccid,imsi,ki,opc\n8.98821E+18,%I,%K,%C\n");
    CHECK_HAS(run(import_with(), file).err, "line 2: its ICCID is damaged");
    CHECK(output_of(import_with("--format open5gs") + "|" + vector_under(), file) == vector);
}

TEST_CASE_METHOD(Subscribers, "Each bad row is named, no key is shown, and no record is printed", "[subscribers]") {
    std::string file = "imsi,ki,opc,amf\r\n";
    for (int row = 0; row < 70000; row++) file += std::to_string(262010000000000 + row) + filled(",%K,%C,\r\n");
    file += filled(
        "262010000000007,%K,%C,\n1.01E+12,%K,%C,\n1010000000001,%K,%C,\n%I,%K0,%C,\n%I,%C,\n%I,%K,%C,,%O\n"
        "%I,%K,,\n%K,%I,%C,\n%I,%K,%C,0\n");
    const Outcome refused = run(import_with(), file);
    CHECK((refused.status == 1 && refused.out.empty()));
    for (const char* part :
         {"line 70002: its IMSI is in line 9 too", "line 70003: a spreadsheet has rounded",
          "line 70004: its IMSI seems to", "line 70005: its Ki must", "line 70006: it has fewer cells",
          "line 70007: it has more cells", "line 70008: it has no OP", "line 70009: its IMSI must",
          "line 70010: its AMF", "9 rows are bad"})
        CHECK_HAS(refused.err, part);
    CHECK(refused.err.find(card::ki.substr(0, 8)) == std::string::npos);
}

TEST_CASE_METHOD(Subscribers, "A file that leaves a doubt is refused, with the option that settles it",
                 "[subscribers]") {
    output_of("clhsm key generate --label plain --type aes-256");
    const std::string encrypted = replaced(out_file, "key: 000", "key: 001");
    for (const auto& [file, options, reason] : std::initializer_list<std::array<std::string, 3>>{
             {"name,8988,1,1,%I,00,%K,%C\n", "", "has no header"},
             {"imsi,ki,opc\n", "", "has no subscribers"},
             {"imsi,ki\n%I,%K\n", "", "--op-file"},
             {"imsi,ki,k,opc\n", "", "the columns ki and k"},
             {"imsi,eki,opc\n%I,%K,%C\n", "", "--transport-key none"},
             {encrypted, "", "its heading names a transport key"},
             {replaced(out_file, "Quantity: 1", "Quantity: 2"), "", "cut short"},
             {"imsi,ki,opc\n%I,%K,\"%C\n", "", "never closed"},
             {"imsi,ki,opc\n" + std::string(70000, '1'), "", "line 2: it is too long"},
             {card::file, "--transport-key first", "--transport-mode"},
             {card::file, "--transport-key first --transport-mode ecb", "may neither unwrap nor decrypt"},
             {card::file, "--algorithm tuak,res=5", "powers of two"}}) {
        const Outcome refused = run(import_with(options), filled(file));
        CHECK((refused.status == 2 && refused.out.empty()));
        CHECK_HAS(refused.err, reason);
    }
    CHECK(output_of(import_with("--transport-key none") + "|" + vector_under(), filled(encrypted)) == vector);
    CHECK_HAS(run("clhsm subscriber import --storage-key plain -", card::file).err, "--use sign,encrypt");
}

TEST_CASE_METHOD(Subscribers, "Keys arrive under a transport key that was entered as components", "[subscribers]") {
    // The ciphertexts and the check values are from the openssl command.
    const auto [type, cipher, block] =
        GENERATE(table<std::string, std::string, std::size_t>({{"aes-128", "aes-128", 16}, {"des2", "des-ede", 8}}));
    put("one", "0123456789abcdef fedcba9876543210\n");
    put("two", "0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f");
    const auto encrypt = [&](const std::string& how, const std::string& plain) {
        return to_hex(
            bytes_of(output_of("openssl enc -nopad -K 0e2c4a6886a4c2e0f1d3b597795b3d1f -" + how, text_of(hex(plain)))));
    };
    const std::string enter =
        "clhsm subscriber transport-key --label vendor --component-file one --component-file two --type " + type;
    CHECK_HAS(run(enter + " --check-value 000000").err, "nothing was stored");
    output_of(enter + " --check-value " + encrypt(cipher + "-ecb", std::string(2 * block, '0')).substr(0, 6));

    const std::string iv = card::rand.substr(0, 2 * block);
    std::map<std::string, std::string> modes{{"ecb", cipher + "-ecb"},
                                             {"cbc --transport-iv " + iv, cipher + "-cbc -iv " + iv},
                                             {"pysim", cipher + "-cbc -iv " + to_hex(Bytes(block, 0x23))}};
    if (block == 16)
        modes.insert({{"kw", "aes128-wrap -iv a6a6a6a6a6a6a6a6"}, {"kwp", "id-aes128-wrap-pad -iv a65959a6"}});
    const std::string import = "--transport-key vendor --transport-mode ";
    for (const auto& [mode, how] : modes) {
        const std::string file =
            "imsi,eki,opc\n001010000000001," + encrypt(how, card::ki) + "," + encrypt(how, card::opc);
        CHECK(output_of(import_with(import + mode) + "|" + vector_under(), file) == vector);
        if (mode == "kw") CHECK_HAS(run(import_with(import + "kwp"), file).err, "line 2: a key does not unwrap");
    }
    CHECK(output_of(import_with(import + "ecb --op-transport-key none") + "|" + vector_under(),
                    replaced(card::file, card::ki, encrypt(cipher + "-ecb", card::ki))) == vector);
}

TEST_CASE_METHOD(Subscribers, "Records give every kind of vector, resynchronise, and move to another key",
                 "[subscribers]") {
    const std::string record = output_of(import_with(), card::file);
    CHECK_HAS(output_of(vector_under() + " --kind eap-aka-prime", record), card::ck_and_ik_prime.substr(32));
    CHECK_HAS(output_of(replaced(vector_under(), card::network, "001-01 --kind eps"), record), card::kasme);
    CHECK_HAS(run(vector_under() + " --kind umts", record).err, "CKA_ALLOWED_MECHANISMS");
    const std::string resync = "clhsm subscriber resync --storage-key first --rand " + card::rand + " --auts ";
    CHECK(output_of(resync + card::auts, record) == "{\"supi\":\"imsi-001010000000001\",\"sqn\":\"000000001234\"}\n");
    CHECK_HAS(run(resync + std::string(28, '0'), record).out, "wrong MAC");

    output_of("clhsm subscriber storage-key --label second");
    const std::string rotate = "clhsm subscriber rotate --storage-key second -";
    const std::string moved = output_of(rotate, record + output_of(import_with("--format open5gs"), card::file));
    CHECK(output_of(vector_under("second"), moved) == vector + vector);
    const Outcome mixed = run(vector_under(), "[1]\n" + moved.substr(0, moved.find('\n') + 1) + record);
    CHECK((mixed.status == 1 && mixed.out.ends_with(vector)));
    for (const char* part : {"one JSON object", "it names 'second'"}) CHECK_HAS(mixed.out, part);
    const Outcome refused = run(rotate, record + replaced(record, "first", "lost"));
    CHECK((refused.status == 1 && refused.out.empty()));
    CHECK_HAS(refused.err, "line 2: the token has no secret key with the label 'lost'");
}

// Its last act is to print, which waits on a full pipe while its memory is read.
TEST_CASE_METHOD(Subscribers, "A Ki that arrived encrypted is nowhere in the command's memory", "[command-memory]") {
    if (geteuid() != 0) SKIP_TEST("only root can read the command's memory");
    put("zeros", std::string(32, '0'));
    output_of(
        "clhsm subscriber transport-key --label vendor --type aes-128 --component-file zeros --check-value 66e94b");
    const auto encrypted = [&](const std::string& key) {
        Bytes block = hex(key);
        host::Blocks(host::BlockCipher::aes, host::Mode::ecb, host::Direction::encrypt, Bytes(16))
            .run(block, block.data());
        return to_hex(block);
    };
    put("search.py", R"(import re, subprocess, sys
run = subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE)
run.stdout.read(1)
memory, found = open(f"/proc/{run.pid}/mem", "rb"), 0
for start, end in re.findall(r"^(\w+)-(\w+) rw", open(f"/proc/{run.pid}/maps").read(), re.M):
    memory.seek(int(start, 16))
    part = memory.read(int(end, 16) - int(start, 16))
    found += part.count(bytes.fromhex(sys.argv[1])) + part.count(sys.argv[1].encode())
run.kill()
print("found" if found else "absent"))");
    for (const bool is_encrypted : {false, true}) {
        const std::string keys =
            is_encrypted ? encrypted(card::ki) + "," + encrypted(card::opc) : card::ki + "," + card::opc;
        std::string file = "imsi,ki,opc\n";
        for (int row = 0; row < 5000; row++) file += std::to_string(262010000000000 + row) + "," + keys + "\n";
        CHECK(output_of("python3 search.py " + card::ki + " " +
                            import_with(is_encrypted ? "--transport-key vendor --transport-mode ecb" : ""),
                        file) == (is_encrypted ? "absent\n" : "found\n"));
    }
}

} // namespace clhsm::test
