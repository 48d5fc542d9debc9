// The readers of an operator's files: keys, subscribers, configurations and backups.
#include "tests/support/files.h"
#include "cli/key_files/core_configuration.h"
#include "cli/key_files/object_file.h"
#include "cli/subscribers/records.h"
#include "cli/subscribers/vendor_file.h"
#include "emulator/administration/backup.h"
#include "emulator/replication/mirror.h"
#include "emulator/settings/configuration.h"
#include "emulator/store/backup_file.h"
#include "support/temporary_directory.h"
#include "tests/fuzz/driver.h"

#include <openssl/pem.h>
#include <openssl/pkcs12.h>

namespace clhsm::fuzz {
namespace {

const char* const key_digits = "c53c22208b61860b06c62e5406a7b330c2b577aa5558981510d128247d38bd1d";

std::string from_tests(const std::string& path) { return test::read_file(CLHSM_SOURCE_DIR "/tests/" + path); }

// Any other kind of exception ends the program.
template <class Read>
std::function<void(ByteView)> refusing_plainly(const Read& read) {
    return [read](ByteView input) {
        const host::ErrorQueueScope errors;
        try {
            read(input);
        } catch (const std::runtime_error& error) {
            const std::string_view reason = error.what();
            insist(!reason.empty(), "a refusal has a reason");
            insist(reason.find(std::string_view(key_digits, 16)) == std::string_view::npos, "a reason quotes no key");
        }
    };
}

std::vector<std::string> key_examples() {
    std::vector<std::string> examples{key_digits, std::string(text_of(hex(key_digits))),
                                      "xTwiIItohgsGxi5UBqezMMK1d6pVWJgVENEoJH04vR0=\n",
                                      from_tests("../examples/mlkem1024.key")};
    for (const char* head :
         {"3054020100300b060960864801650304040304428040", "3034020100300b060960864801650304031104228020"})
        examples.emplace_back(text_of(hex(head + std::string(key_digits) + (head[2] == '5' ? key_digits : ""))));
    for (EVP_PKEY* key : {EVP_PKEY_Q_keygen(nullptr, nullptr, "X25519"), EVP_PKEY_Q_keygen(nullptr, nullptr, "ED448"),
                          EVP_EC_gen("P-256"), EVP_RSA_gen(1024)}) {
        const Handle<X509, X509_free> certificate(X509_new());
        X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
        X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 0);
        X509_set_pubkey(certificate.get(), key);
        X509_sign(certificate.get(), key, nullptr);
        for (int form = 0; form < 7; form++) {
            const Handle<BIO, BIO_vfree> out(BIO_new(BIO_s_mem()));
            if (form == 0 || form == 1) PEM_write_bio_PrivateKey(out.get(), key, nullptr, nullptr, 0, nullptr, nullptr);
            if (form == 1) EVP_PKEY_print_private(out.get(), key, 0, nullptr);
            if (form == 2) i2d_PrivateKey_bio(out.get(), key);
            if (form == 3) i2d_PKCS8PrivateKeyInfo_bio(out.get(), key);
            if (form == 4) i2d_PUBKEY_bio(out.get(), key);
            if (form == 5) i2d_X509_bio(out.get(), certificate.get());
            if (form == 6) {
                const Handle<PKCS12, PKCS12_free> file(
                    PKCS12_create("", nullptr, key, certificate.get(), nullptr, 0, -1, 1, -1, 0));
                i2d_PKCS12_bio(out.get(), file.get());
            }
            char* start = nullptr;
            if (const long size = BIO_get_mem_data(out.get(), &start); size > 0)
                examples.emplace_back(start, start + size);
        }
        EVP_PKEY_free(key);
    }
    return examples;
}

void read_key(ByteView input) {
    using client::Scheme;
    const std::array<std::optional<Scheme>, 5> profiles{std::nullopt, Scheme::profile_a, Scheme::profile_b,
                                                        Scheme::mlkem1024, Scheme::xwing};
    const std::optional<Scheme> wanted = profiles.at(input.size() % profiles.size());
    refusing_plainly([&](ByteView contents) {
        const cli::PrivateKey key = cli::parse_key_file(contents, wanted);
        insist(key.profile == wanted.value_or(key.profile), "a key has the profile that was named");
        insist(cli::parse_key_file(bytes_of(to_hex(key.value)), key.profile).value == key.value, "a key reads back");
    })(input);
    refusing_plainly([](ByteView contents) {
        insist(cli::parse_bytes_file(contents, 32).size() == 32, "a secret key has the size that was named");
    })(input);
    cli::parse_object_file(input).front().number(CKA_CLASS);
}

void read_core(ByteView input) {
    static const TemporaryDirectory folder;
    // It opens the files that it is told of, and must stay in its own folder.
    if (text_of(input).find_first_of("/\\") != std::string_view::npos) return;
    test::write_file(folder.path() / "a.key", key_digits);
    test::write_file(folder.path() / "udm.yaml", text_of(input));
    const bool is_open5gs = text_of(input).find("hnet") != std::string_view::npos;
    const auto keys = cli::read_core_keys(is_open5gs ? "open5gs" : "free5gc", folder.path() / "udm.yaml");
    const auto is_out_of_order = [](const cli::CoreKey& one, const cli::CoreKey& next) { return one.id >= next.id; };
    insist(!keys.empty() && std::adjacent_find(keys.begin(), keys.end(), is_out_of_order) == keys.end(),
           "keys come in the order of their ids");
}

void read_settings(ByteView input) {
    // This file holds no key, and its errors do quote it.
    if (text_of(input).find(std::string_view(key_digits, 16)) != std::string_view::npos) return;
    const host::EngineLimits limits = emulator::parse_configuration(text_of(input)).limits;
    insist(limits.cpu_threads > 0 && limits.gpu_share >= 0.01 && limits.gpu_share <= 1,
           "limits are within their ranges");
}

void read_vendor_file(ByteView input) {
    static const TemporaryDirectory folder;
    test::write_file(folder.path() / "sims", text_of(input));
    cli::InputFile opened(folder.path() / "sims");
    cli::VendorFile file(opened);
    insist(file.has(cli::Field::imsi) && file.has(cli::Field::ki), "a header names IMSI and Ki");
    for (std::size_t last = file.line(); const auto row = file.next(); last = file.line()) {
        insist(file.line() > last, "each row has a later line");
        const clhsm_arpf_key key = cli::parse_key((*row)[cli::Field::ki]);
        insist(same_bytes(cli::bytes_in(cli::parse_key(to_hex(cli::bytes_in(key)))), cli::bytes_in(key)),
               "a key reads back");
    }
}

void read_record(ByteView input) try {
    const cli::Record record(cli::parse_document(text_of(input)));
    insist(record.keys.size() >= 2, "a record has Ki and an operator's key");
    for (const cli::Record::Key& key : record.keys)
        insist(cli::is_wrapped(key.value) != record.is_plain(), "a record's keys are all plain or all wrapped");
} catch (const std::invalid_argument& fault) {
    throw std::runtime_error(fault.what());
}

// Whoever knows the passphrase can seal any contents, and a member takes them from its primary.
void restore(ByteView input) {
    refusing_plainly(emulator::check_backup)(input);
    const std::vector<emulator::SavedPartition> saved = emulator::read_saved_partitions(input);
    std::vector<const emulator::SavedPartition*> all;
    all.reserve(saved.size());
    for (const emulator::SavedPartition& one : saved) all.push_back(&one);
    const TemporaryDirectory home;
    emulator::Store store(home.path());
    Bytes before = save_partitions(store, {});
    try {
        restore_partitions(store, all);
    } catch (const std::runtime_error&) {
        insist(save_partitions(store, {}) == before, "a backup that is refused changes nothing");
        throw;
    }
    try {
        before = save_partitions(store, {});
    } catch (const std::runtime_error& error) {
        insist(false, std::string("what was restored can be backed up: ") + error.what());
    }
    insist(emulator::read_saved_partitions(before).size() == saved.size(), "all partitions are restored");
    for (const emulator::SavedPartition& one : saved) mirror_partition(store, one);
}

std::vector<std::string> backup_examples() {
    const TemporaryDirectory home;
    std::filesystem::copy_file(CLHSM_SOURCE_DIR "/tests/release/store-1.db", home.path() / "store.db");
    emulator::Store store(home.path());
    return {from_tests("release/backup-1"), std::string(text_of(save_partitions(store, {2}))),
            std::string(text_of(save_partitions(store, {})))};
}

} // namespace

std::map<std::string, Parser> parsers() {
    const std::string free5gc =
        "configuration:\n  SuciProfile:\n    - ProtectionScheme: 0\n    - {ProtectionScheme: 1, ";
    const std::string ki(key_digits, 32);
    const std::string wrapped(key_digits, 48);
    return {{"vendor",
             {{"Batch 7\r\nIMSI;\"Ki\";Enc_OPc\r\n001010000000001;" + ki + ";\"" + ki + "\"\r\n",
               "Quantity: 1\nTransport_key: 001\nVar_Out: IMSI/KI/OP\n001010000000001 " + ki + " " + ki + "\n"},
              refusing_plainly(read_vendor_file)}},
            {"record",
             {{R"({"supi":"imsi-1","encPermanentKey":")" + wrapped + R"(","encOpcKey":")" + wrapped + "\"}",
               R"({"imsi":"1","security":{"opc":null,"k":")" + ki + R"(","op":")" + ki + "\"}}"},
              refusing_plainly(read_record)}},
            {"key", {key_examples(), refusing_plainly(read_key)}},
            {"core",
             {{"udm:\n  hnet:\n    - &one\n      id: 1\n      scheme: 1\n      key: a.key\n    - *one\n---\nhnet: []\n",
               free5gc + "PrivateKey: " + key_digits + ", PublicKey: '5a8d'}\n"},
              refusing_plainly(read_core)}},
            {"settings",
             {{"[scheduler]\ncpu_threads = 2\ngpu_share = 0.3\nlatency_budget_ms = 5e0\nqueue_items = 0x10\n",
               "[client]\nservers = ['a:1', \"unix:b\"]\nprimary = '''a:1'''\ncertificate = 'c'\nfailover_ms = 1_000\n",
               "[audit]\nsyslog = true\n", "audit.syslog = '/dev/log'\n",
               "scheduler = {device_timeout_ms = 1, retry_after_ms = inf, when = 2020-01-01T00:00:00Z}\n[[a.b]]\n"},
              refusing_plainly(read_settings)}},
            {"backup", {backup_examples(), refusing_plainly(restore)}}};
}

} // namespace clhsm::fuzz
