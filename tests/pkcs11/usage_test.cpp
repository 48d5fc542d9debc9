// CKA_USAGE_LIMIT and CKA_USAGE_COUNT.
#include "clhsm/pdcp.h"
#include "clients/token/columns.h"
#include "emulator/hsm.h"
#include "tests/support/token.h"

#include <future>

namespace clhsm::test {
namespace {

constexpr const char* used_up = "CKR_KEY_NOT_ACTIVE";
constexpr const char* zeros_encrypted = "66e94bd4ef8a2c3b884cfa59ca342b2e";

Template limited(CK_ULONG limit, bool is_stored) {
    return secret_template(CKK_AES, Bytes(16)).number(CKA_USAGE_LIMIT, limit).flag(CKA_TOKEN, is_stored);
}

struct Limits : LoggedIn {
    Bytes block = Bytes(16);

    std::string use(CK_OBJECT_HANDLE key) const { return encrypt(plain(CKM_AES_ECB), key, block); }
    CK_ULONG count(CK_OBJECT_HANDLE key) const { return session.read_number(key, CKA_USAGE_COUNT); }
};

} // namespace

TEST_CASE_METHOD(Limits, "Each operation is one use, and questions about lengths are none", "[module]") {
    const bool is_stored = GENERATE(false, true);
    const CK_OBJECT_HANDLE key =
        session.create(limited(4, is_stored).flag(CKA_WRAP, true).flag(CKA_UNWRAP, true).flag(CKA_DERIVE, true));
    const CK_OBJECT_HANDLE other = session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_EXTRACTABLE, true));
    CK_MECHANISM mechanism = plain(CKM_AES_ECB);
    CK_ULONG size = 0;
    REQUIRE(module->C_EncryptInit(handle, &mechanism, key) == CKR_OK);
    CHECK(module->C_EncryptUpdate(handle, block.data(), 16, nullptr, &size) == CKR_OK);
    CHECK(module->C_WrapKey(handle, &mechanism, key, other, nullptr, &size) == CKR_OK);
    CHECK(count(key) == 0);
    Bytes output(32);
    for (int part = 0; part < 3; part++)
        CHECK(module->C_EncryptUpdate(handle, block.data(), 16, output.data(), &size) == CKR_OK);
    CHECK(count(key) == 1); // it may never be finished
    CHECK(module->C_EncryptFinal(handle, output.data(), &size) == CKR_OK);

    CHECK(verify(plain(CKM_AES_CMAC), key, block, block) == CKR_SIGNATURE_INVALID);
    CHECK(wrap(mechanism, key, other).size() == 64);
    REQUIRE(set(key, Template().bytes(CKA_LABEL, bytes_of("renamed"))) == CKR_OK);
    CHECK(derive_key(plain(CKM_SHA256_KEY_DERIVATION), key, {}).code == CKR_OK);
    CHECK((use(key) == used_up && wrap(mechanism, key, other) == used_up && count(key) == 4));
    CHECK(derive_key(plain(CKM_SHA256_KEY_DERIVATION), key, {}).code == CKR_KEY_NOT_ACTIVE);
    CHECK(unwrap(mechanism, key, block, typed(CKO_SECRET_KEY, CKK_AES)).code == CKR_KEY_NOT_ACTIVE);

    REQUIRE(set(key, Template().number(CKA_USAGE_LIMIT, 5)) == CKR_OK);
    CHECK(use(key) == zeros_encrypted);
    CHECK(use(key) == used_up);
    REQUIRE(set(key, Template().number(CKA_USAGE_COUNT, 0)) == CKR_OK);
    CHECK(use(key) == zeros_encrypted);
    CHECK(count(key) == 1);
}

TEST_CASE_METHOD(Limits, "Threads and batches together make just as many uses as the limit has", "[module]") {
    const bool is_stored = GENERATE(false, true);
    const CK_OBJECT_HANDLE key =
        session.create(private_template(Scheme::profile_a).number(CKA_USAGE_LIMIT, 150).flag(CKA_TOKEN, is_stored));
    const Bytes suci = hex(host::suci_a_examples.scheme_outputs[0]);
    const auto work = [&](std::size_t items) {
        const client::TokenSession own(module, 0);
        client::PackedColumn column;
        for (std::size_t item = 0; item < items; item++) column.add(suci);
        for (std::size_t good = 0;;) {
            CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
            Bytes text = suci;
            CK_ULONG size = text.size();
            try {
                if (items > 1) {
                    const client::Results results(own, CKF_DECRYPT, mechanism, key, column, 0);
                } else {
                    module.check(module->C_DecryptInit(own.handle(), &mechanism, key), "start");
                    module.check(module->C_Decrypt(own.handle(), text.data(), size, text.data(), &size), "decrypt");
                }
                good += items;
            } catch (const client::Error& error) {
                if (error.code() != CKR_KEY_NOT_ACTIVE) throw;
                return good;
            }
        }
    };
    CHECK((work(151) == 0 && count(key) == 0));
    std::vector<std::future<std::size_t>> threads;
    for (const std::size_t items : {1UL, 1UL, 1UL, 7UL, 20UL})
        threads.push_back(std::async(std::launch::async, work, items));
    std::size_t total = 0;
    for (auto& thread : threads) total += thread.get();
    CHECK((total == 150 && count(key) == 150));
}

TEST_CASE_METHOD(Limits, "A limit cannot be dodged", "[module]") {
    const std::string refused = "CKR_KEY_FUNCTION_NOT_PERMITTED";
    const CK_OBJECT_HANDLE key = session.create(secret_template(CKK_AES, block).flag(CKA_TOKEN, true));
    CLHSM_PACKET packet{};
    CHECK(encrypt(with(CKM_CLHSM_NEA2, packet), key, block) == zeros_encrypted);
    REQUIRE(set(key, Template().number(CKA_USAGE_LIMIT, 2).flag(CKA_MODIFIABLE, false)) == CKR_OK);
    CHECK(encrypt(with(CKM_CLHSM_NEA2, packet), key, block) == refused);
    CHECK(copy(key, Template().flag(CKA_TOKEN, false)).code == CKR_ACTION_PROHIBITED);
    CLHSM_REWRAP_PARAMS source{};
    source.hSourceKey = key;
    source.mechanism = CKM_AES_ECB;
    CHECK(encrypt(with(CKM_CLHSM_REWRAP, source), session.generate(CKM_AES_KEY_GEN, aes_template()), block) == refused);
    CK_MECHANISM digest = plain(CKM_SHA256);
    REQUIRE(module->C_DigestInit(handle, &digest) == CKR_OK);
    CHECK(module->C_DigestKey(handle, key) == CKR_KEY_FUNCTION_NOT_PERMITTED);

    CHECK(use(key) == zeros_encrypted);
    CHECK(set(key, Template().number(CKA_USAGE_LIMIT, 9)) == CKR_ACTION_PROHIBITED);
    CHECK(set(key, Template().number(CKA_USAGE_COUNT, 0)) == CKR_ACTION_PROHIBITED);
    CHECK(set(key, Template().number(CKA_USAGE_COUNT, 2)) == CKR_OK);
    CHECK(use(key) == used_up);
}

// Each Allowances stands for a process, and one that gives nothing back has crashed.
TEST_CASE_METHOD(Limits, "Processes share a limit, and a crash loses a few uses but adds none", "[store]") {
    session.create(limited(1000, true));
    emulator::Hsm hsm(home, {});
    emulator::Partition& partition = hsm.partition(0);
    hsm.open_session(0, true);
    partition.login(CKU_USER, bytes_of(user_pin));
    const emulator::StoredKey key = partition.objects().find_key(partition.objects().search({}).at(0)).second;
    emulator::Store& file = partition.view().store();
    const auto spend = [&](emulator::Allowances& process, std::size_t most) {
        for (std::size_t done = 0; done < most; done += 10) {
            try {
                process.spend(file, 0, key, 10);
            } catch (const emulator::Error& error) {
                CHECK(error.code() == CKR_KEY_NOT_ACTIVE);
                return done;
            }
        }
        return most;
    };
    emulator::Allowances crashing, tidy, last;
    CHECK(spend(tidy, 100) == 100);
    CHECK((tidy.uses(file, 0, key) == 100 && last.uses(file, 0, key) > 100));
    tidy.give_back(file, 0, emulator::Store::Patience::wait);
    CHECK(last.uses(file, 0, key) == 100);
    CHECK(spend(crashing, 100) == 100);
    const std::size_t rest = spend(last, 1000);
    CHECK((rest < 800 && rest >= 800 - 900 / 16 - 10));
}

} // namespace clhsm::test
