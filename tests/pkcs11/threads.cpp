// Sixty-four threads on one module, for ThreadSanitizer to watch. Every result that can be foreseen is checked.
#include "clhsm/pdcp.h"
#include "clients/suci/home_network_keys.h"
#include "clients/token/columns.h"
#include "host/operations/suci_examples.h"
#include "support/handles.h"
#include "support/temporary_directory.h"
#include "support/text.h"

#include <poll.h>

#include <future>
#include <iostream>

namespace {

using namespace clhsm;
using namespace clhsm::client;

constexpr std::size_t thread_count = 64;
constexpr std::string_view pin = "many threads";

struct Keys {
    CK_OBJECT_HANDLE aes, hmac, public_key, private_key;
};

void expect(bool condition, const char* what) {
    if (!condition) throw std::runtime_error(what);
}

template <class Start, class Call>
CK_RV once(const TokenSession& session, Start start, Call call, CK_MECHANISM_TYPE type, CK_OBJECT_HANDLE key,
           Bytes& data) {
    CK_MECHANISM mechanism{type, nullptr, 0};
    Bytes output(256);
    CK_ULONG size = output.size();
    CK_RV code = start(session.handle(), &mechanism, key);
    if (code == CKR_OK) code = call(session.handle(), data.data(), data.size(), output.data(), &size);
    data.assign(output.begin(), output.begin() + static_cast<std::ptrdiff_t>(size));
    return code;
}

void use_keys(const TokenSession& session, const Keys& keys, const Bytes& message) {
    const Module& module = session.module();
    for (const auto& [type, there, back] :
         {std::tuple(CKM_AES_KWP, keys.aes, keys.aes), std::tuple(CKM_CLHSM_SUCI, keys.public_key, keys.private_key)}) {
        Bytes data = message;
        module.check(once(session, module->C_EncryptInit, module->C_Encrypt, type, there, data), "encrypt");
        PackedColumn items;
        for (int i = 0; i < 20; i++) items.add(data);
        module.check(once(session, module->C_DecryptInit, module->C_Decrypt, type, back, data), "decrypt");
        expect(data == message, "a wrong plaintext");
        if (type == CKM_CLHSM_SUCI)
            expect(same_bytes(Results(session, CKF_DECRYPT, {type, nullptr, 0}, back, items, 0).at(19), message),
                   "a wrong batch");
    }
    for (auto [type, signer, verifier] : {std::tuple(CKM_SHA256_HMAC, keys.hmac, keys.hmac),
                                          std::tuple(CKM_ECDSA_SHA256, keys.private_key, keys.public_key)}) {
        Bytes signature = message;
        CK_MECHANISM mechanism{type, nullptr, 0};
        module.check(once(session, module->C_SignInit, module->C_Sign, type, signer, signature), "sign");
        module.check(module->C_VerifyInit(session.handle(), &mechanism, verifier), "start verifying");
        module.check(module->C_Verify(session.handle(), input_pointer(message), message.size(), signature.data(),
                                      signature.size()),
                     "verify");
    }
}

void submit_and_collect(const TokenSession& session, const Keys& keys, const Bytes& message) {
    const Module& module = session.module();
    Bytes suci = message;
    module.check(once(session, module->C_EncryptInit, module->C_Encrypt, CKM_CLHSM_SUCI, keys.public_key, suci),
                 "encrypt");
    CK_MECHANISM mechanism{CKM_CLHSM_SUCI, nullptr, 0};
    Bytes plaintext(message.size());
    std::uint32_t length = 0;
    std::uint32_t status = 0;
    const std::array<CLHSM_COLUMN, 2> columns{
        {{CLHSM_COLUMN_DATA, suci.data(), suci.size(), suci.size(), nullptr, nullptr},
         {CLHSM_COLUMN_RESULT, plaintext.data(), plaintext.size(), plaintext.size(), nullptr, &length}}};
    const CLHSM_BATCH batch{sizeof batch, CKF_DECRYPT, &mechanism, keys.private_key, 1, columns.data(), 2, &status, 0};
    module.check(module.batch().Submit(session.handle(), &batch, &status), "submit");

    pollfd wanted{-1, POLLIN, 0};
    CLHSM_COMPLETION done{};
    CK_ULONG count = 0;
    module.check(module.batch().GetDescriptor(session.handle(), &wanted.fd), "get a descriptor");
    expect(poll(&wanted, 1, -1) == 1, "a failed poll");
    module.check(module.batch().Complete(session.handle(), &done, 1, &count), "complete");
    expect(count == 1 && done.pTag == &status && plaintext == message, "a wrong submitted batch");
}

void change_objects(const TokenSession& session, const Bytes& label, bool is_token) {
    const Module& module = session.module();
    const Template name = Template().bytes(CKA_LABEL, label);
    const CK_OBJECT_HANDLE key =
        session.generate(CKM_AES_KEY_GEN, Template().number(CKA_VALUE_LEN, 16).flag(CKA_TOKEN, is_token));
    std::vector<CK_ATTRIBUTE> list = name.attributes();
    module.check(module->C_SetAttributeValue(session.handle(), key, list.data(), list.size()), "name a key");
    expect(session.find(name) == std::vector{key}, "a wrong search");
    module.check(module->C_DestroyObject(session.handle(), key), "destroy a key");
    expect(module.tokens().size() == 2, "a wrong list of tokens");
}

// Each thread brings a key, and destroys it while others' batches may be using it.
void cipher_packets(const TokenSession& session, std::atomic<CK_OBJECT_HANDLE>& latest) {
    const Module& module = session.module();
    const CK_OBJECT_HANDLE own = session.create(
        Template().number(CKA_CLASS, CKO_SECRET_KEY).number(CKA_KEY_TYPE, CKK_AES).bytes(CKA_VALUE, Bytes(16)));
    std::array<CLHSM_PACKET, 2> packets{};
    packets[1].hCipherKey = latest.exchange(own);
    std::array<std::uint8_t, 2> data{};
    std::array<std::uint32_t, 2> lengths{};
    std::array<std::uint32_t, 2> statuses{};
    CK_MECHANISM mechanism{CKM_CLHSM_NEA2, nullptr, 0};
    const std::array<CLHSM_COLUMN, 3> columns{
        {{CLHSM_COLUMN_DATA, data.data(), 2, 1, nullptr, nullptr},
         {CLHSM_COLUMN_RESULT, data.data(), 2, 1, nullptr, lengths.data()},
         {CLHSM_COLUMN_PACKET, packets.data(), sizeof packets, sizeof packets[0], nullptr, nullptr}}};
    const CLHSM_BATCH batch{sizeof batch, CKF_ENCRYPT, &mechanism, own, 2, columns.data(), 3, statuses.data(), 0};
    module.check(module.batch().Run(session.handle(), &batch), "cipher packets");
    constexpr std::uint8_t aes_of_zeros = 0x66;
    expect(data[0] == aes_of_zeros && (data[1] == aes_of_zeros || statuses[1] == CKR_KEY_HANDLE_INVALID),
           "a wrong packet");
    module.check(module->C_DestroyObject(session.handle(), own), "destroy a key");
}

void on_all_threads(const std::function<void(std::size_t)>& work) {
    std::vector<std::future<void>> threads;
    threads.reserve(thread_count);
    for (std::size_t number = 0; number < thread_count; number++)
        threads.push_back(std::async(std::launch::async, work, number));
    for (std::future<void>& thread : threads) thread.get();
}

void run(const char* device) {
    const TemporaryDirectory home;
    setenv("CLHSM_HOME", home.path().c_str(), 1);
    setenv("CLHSM_DEVICE", device, 1);
    const Module module(bundled_module());
    set_user_pin(module, initialize_token(module, "threads", bytes_of(pin)), bytes_of(pin), bytes_of(pin));
    const TokenSession first(module, 0);
    first.login(CKU_USER, bytes_of(pin));
    const Template stored = Template().flag(CKA_TOKEN, true);
    const Template secret = Template(stored).number(CKA_VALUE_LEN, 32);
    const auto pair = first.generate_pair(CKM_EC_KEY_PAIR_GEN, key_template(CKO_PUBLIC_KEY, Scheme::profile_b), stored);
    const Keys keys{first.generate(CKM_AES_KEY_GEN, secret), first.generate(CKM_GENERIC_SECRET_KEY_GEN, secret),
                    pair.first, pair.second};

    std::atomic<CK_OBJECT_HANDLE> latest_key{CK_INVALID_HANDLE};
    on_all_threads([&](std::size_t number) {
        for (std::size_t round = 0; round < 3; round++) {
            const TokenSession session(module, 0);
            const Bytes message = to_bytes(bytes_of(std::to_string(number) + " " + std::to_string(round)));
            use_keys(session, keys, message);
            submit_and_collect(session, keys, message);
            cipher_packets(session, latest_key);
            change_objects(session, message, (number + round) % 3 == 0);
        }
    });

    // Now they share sessions, while the login and at last the module are taken from under them.
    const TokenSession second(module, 0);
    std::atomic<std::size_t> calls{0};
    on_all_threads([&](std::size_t number) {
        const TokenSession& session = number % 2 == 0 ? first : second;
        for (std::size_t round = 0; round < 30; round++) {
            const std::size_t call = calls++;
            if (call == 600) module->C_Logout(first.handle());
            if (call == 900) module->C_Login(first.handle(), CKU_USER, input_pointer(bytes_of(pin)), pin.size());
            if (call == 1800) module->C_Finalize(nullptr);
            Bytes data(16);
            const CK_RV code = once(session, module->C_SignInit, module->C_Sign, CKM_AES_CMAC, keys.aes, data);
            const std::array allowed{CKR_OK,
                                     CKR_OPERATION_ACTIVE,
                                     CKR_OPERATION_NOT_INITIALIZED,
                                     CKR_USER_NOT_LOGGED_IN,
                                     CKR_KEY_HANDLE_INVALID,
                                     CKR_CRYPTOKI_NOT_INITIALIZED};
            if (std::find(allowed.begin(), allowed.end(), code) == allowed.end()) module.check(code, "sign");
        }
    });
}

// The SIDF library's sessions, keys and logins, while the login is taken from under it.
void run_sidf() {
    const TemporaryDirectory home;
    setenv("CLHSM_HOME", home.path().c_str(), 1);
    const Module module(bundled_module());
    set_user_pin(module, initialize_token(module, "threads", bytes_of(pin)), bytes_of(pin), bytes_of(pin));
    const TokenSession session(module, 0);
    session.login(CKU_USER, bytes_of(pin));
    session.create(
        stored_key(CKO_PRIVATE_KEY, Scheme::profile_a, 1).bytes(CKA_VALUE, hex(host::suci_a_examples.private_key)));

    clhsm_sidf* made = nullptr;
    clhsm_sidf_new("pkcs11:", pin.data(), pin.size(), &made, nullptr, 0);
    const Handle<clhsm_sidf, clhsm_sidf_free> sidf(made);
    const std::string suci = "suci-0-274-012-0-1-1-" + std::string(host::suci_a_examples.scheme_outputs[0]);
    std::atomic<std::size_t> calls{0};
    on_all_threads([&](std::size_t /*number*/) {
        for (std::size_t round = 0; round < 10; round++) {
            if (calls++ == 300) module->C_Logout(session.handle());
            std::array<char, 256> text{};
            clhsm_sidf_deconceal(sidf.get(), CLHSM_SIDF_TEXT, suci.data(), suci.size(), text.data(), text.size());
            if (text.data() != std::string_view("imsi-274012001002086")) throw std::runtime_error(text.data());
        }
    });
}

} // namespace

int main() try {
    run("auto");
    run("native");
    run_sidf();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
