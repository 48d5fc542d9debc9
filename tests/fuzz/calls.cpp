// Sequences of calls on the module's entry points, from a caller that is logged in and has keys.
#include "clients/suci/home_network_keys.h"
#include "emulator/administration/partitions.h"
#include "support/temporary_directory.h"
#include "tests/fuzz/call_arguments.h"
#include "tests/fuzz/driver.h"

#include <random>

namespace clhsm::fuzz {
namespace {

constexpr std::string_view pin = "the fuzzer's";
// No answer may ever hold it.
constexpr std::string_view hidden_key = "a key that the caller may use :)";
constexpr std::array<CK_FLAGS, 8> uses{CKF_ENCRYPT,        CKF_DECRYPT,     CKF_SIGN,        CKF_VERIFY,
                                       CKF_VERIFY_RECOVER, CKF_ENCAPSULATE, CKF_DECAPSULATE, CKF_DIGEST};

class Sequence {
public:
    Sequence(const client::Module& module, ByteView input, std::span<const CK_MECHANISM_TYPE> mechanisms)
        : module_(module), p11_(module.version_3_2()), given_(input, mechanisms) {}

    void run() {
        for (int step = 0; step < 24 && !given_.is_used_up(); step++) {
            const std::uint8_t choice = given_.byte();
            session_ = choice < 224 ? own_.handle() : given_.handle();
            const CK_RV code = choice % 4 == 0 ? on_session() : choice % 4 == 1 ? on_objects() : operate();
            insist(code != CKR_GENERAL_ERROR && code != CKR_HOST_MEMORY && code != CKR_DEVICE_ERROR,
                   "a fault of the caller's has a code of its own: " + std::string(module_.batch().GetLastError()));
        }
        p11_.C_CloseAllSessions(0); // which waits for all that still uses the arguments
    }

    const client::TokenSession& session() const { return own_; }

private:
    void learn(ByteView output) {
        insist(text_of(output).find(hidden_key.substr(8, 16)) == std::string_view::npos, "a key stays in the module");
        given_.known.push_back(to_bytes(output));
    }

    template <class Call>
    CK_RV with_output(const Call& call) {
        const Buffer room = given_.room();
        CK_ULONG size = room.size;
        const CK_RV code = call(room.start, given_.byte() == 255 ? nullptr : &size);
        if (code == CKR_BUFFER_TOO_SMALL) insist(size > room.size, "a buffer that is too small is less than is needed");
        if (code != CKR_OK || room.start == nullptr) return code;
        insist(size <= room.size, "a result fits its buffer");
        learn({room.start, size});
        return code;
    }

    template <class Value>
    Value* result() {
        return given_.byte() == 255 ? nullptr : given_.array<Value>(1);
    }

    CK_RV on_session() {
        const Buffer data = given_.data();
        const CK_ULONG number = given_.number();
        const CK_SLOT_ID slot = number % 3;
        switch (given_.byte() % 16) {
        case 0: return p11_.C_OpenSession(slot, (given_.byte() & 15U), nullptr, nullptr, result<CK_ULONG>());
        case 1: return p11_.C_CloseSession(session_);
        case 2: return p11_.C_CloseAllSessions(slot);
        case 3: return p11_.C_Logout(session_);
        case 4: return p11_.C_Login(session_, number, client::input_pointer(bytes_of(pin)), pin.size());
        case 5: return p11_.C_Login(session_, number, data.start, data.size);
        case 6: return p11_.C_GetSessionInfo(session_, result<CK_SESSION_INFO>());
        case 7: return p11_.C_GetTokenInfo(slot, result<CK_TOKEN_INFO>());
        case 8: return p11_.C_SessionCancel(session_, number == 0 ? ~CK_ULONG{0} : given_.one_of(uses));
        case 9: return p11_.C_GenerateRandom(session_, data.start, data.size);
        case 10: return p11_.C_SeedRandom(session_, data.start, data.size);
        case 11: return p11_.C_GetMechanismInfo(slot, number, result<CK_MECHANISM_INFO>());
        case 12: return p11_.C_GetSlotList(CK_TRUE, given_.array<CK_ULONG>(*size_of(slot)), size_of(slot));
        case 13:
            return module_.batch().Complete(session_, given_.array<CLHSM_COMPLETION>(slot), slot, result<CK_ULONG>());
        case 14: {
            std::string name = given_.one_of(std::array{"C_Encrypt", "C_Decrypt", "C_Sign", "C_Verify", ""});
            return p11_.C_AsyncComplete(session_, reinterpret_cast<CK_UTF8CHAR*>(name.data()), result<CK_ASYNC_DATA>());
        }
        default: return run_batch();
        }
    }

    CK_ULONG* size_of(CK_ULONG size) { return &(*given_.array<CK_ULONG>(1) = size); }

    CK_RV on_objects() {
        const std::uint8_t choice = given_.byte() % 15;
        const CK_OBJECT_HANDLE object = given_.handle();
        const Attributes list = given_.attributes(choice == 0);
        auto* const made = result<CK_OBJECT_HANDLE>();
        switch (choice) {
        case 0: return read_attributes(object, list);
        case 1: return p11_.C_CreateObject(session_, list.start, list.count, made);
        case 2: return p11_.C_CopyObject(session_, object, list.start, list.count, made);
        case 3: return p11_.C_SetAttributeValue(session_, object, list.start, list.count);
        case 4: return p11_.C_DestroyObject(session_, object);
        case 5: return p11_.C_FindObjectsInit(session_, list.start, list.count);
        case 6: return p11_.C_FindObjects(session_, given_.array<CK_ULONG>(object), object, made);
        case 7: return p11_.C_FindObjectsFinal(session_);
        default: break;
        }
        CK_MECHANISM* const how = given_.mechanism();
        const Buffer data = given_.data();
        const Attributes other = given_.attributes();
        switch (choice) {
        case 8: return p11_.C_GenerateKey(session_, how, list.start, list.count, made);
        case 9:
            return p11_.C_GenerateKeyPair(session_, how, list.start, list.count, other.start, other.count, made,
                                          result<CK_ULONG>());
        case 10: return p11_.C_DeriveKey(session_, how, object, list.start, list.count, made);
        case 11: return p11_.C_UnwrapKey(session_, how, object, data.start, data.size, list.start, list.count, made);
        case 12:
            return p11_.C_DecapsulateKey(session_, how, object, list.start, list.count, data.start, data.size, made);
        case 13:
            return with_output([&](CK_BYTE* output, CK_ULONG* size) {
                return p11_.C_EncapsulateKey(session_, how, object, list.start, list.count, output, size, made);
            });
        default:
            return with_output([&](CK_BYTE* output, CK_ULONG* size) {
                return p11_.C_WrapKey(session_, how, object, given_.handle(), output, size);
            });
        }
    }

    CK_RV read_attributes(CK_OBJECT_HANDLE object, Attributes list) {
        const CK_RV code = p11_.C_GetAttributeValue(session_, object, list.start, list.count);
        for (CK_ULONG i = 0; code == CKR_OK && i < list.count; i++) {
            if (list.start[i].pValue != nullptr)
                learn({static_cast<CK_BYTE*>(list.start[i].pValue), list.start[i].ulValueLen});
        }
        return code;
    }

    CK_RV operate() {
        const std::uint8_t choice = given_.byte();
        const std::size_t use = choice % 6;
        if (choice / 6 % 4 < 2) {
            const std::array starts{p11_.C_EncryptInit,     p11_.C_DecryptInit,       p11_.C_SignInit,
                                    p11_.C_SignRecoverInit, p11_.C_VerifyRecoverInit, p11_.C_VerifyInit};
            CK_MECHANISM* const how = given_.mechanism();
            const CK_RV code =
                choice >= 240 ? p11_.C_DigestInit(session_, how) : starts.at(use)(session_, how, given_.handle());
            if (choice / 6 % 4 == 0) return code;
        }
        const Buffer data = given_.data();
        if (choice / 6 % 4 == 3) return operate_in_parts(data);
        if (use == 5) {
            const Buffer signature = given_.data();
            return p11_.C_Verify(session_, data.start, data.size, signature.start, signature.size);
        }
        const std::array calls{p11_.C_Encrypt, p11_.C_Decrypt, p11_.C_Sign, p11_.C_SignRecover, p11_.C_VerifyRecover};
        return with_output([&](CK_BYTE* output, CK_ULONG* size) {
            return (choice >= 240 ? p11_.C_Digest : calls.at(use))(session_, data.start, data.size, output, size);
        });
    }

    CK_RV operate_in_parts(Buffer data) {
        switch (given_.byte() % 4) {
        case 0:
            return given_.one_of(std::array{p11_.C_DigestUpdate, p11_.C_SignUpdate, p11_.C_VerifyUpdate,
                                            p11_.C_VerifyFinal})(session_, data.start, data.size);
        case 1: return p11_.C_DigestKey(session_, given_.handle());
        case 2:
            return with_output([&](CK_BYTE* output, CK_ULONG* size) {
                return given_.one_of(std::array{p11_.C_EncryptFinal, p11_.C_DecryptFinal, p11_.C_SignFinal,
                                                p11_.C_DigestFinal})(session_, output, size);
            });
        default:
            return with_output([&](CK_BYTE* output, CK_ULONG* size) {
                return given_.one_of(std::array{p11_.C_EncryptUpdate, p11_.C_DecryptUpdate, p11_.C_DigestEncryptUpdate,
                                                p11_.C_DecryptDigestUpdate, p11_.C_SignEncryptUpdate,
                                                p11_.C_DecryptVerifyUpdate})(session_, data.start, data.size, output,
                                                                             size);
            });
        }
    }

    CK_RV run_batch() {
        const std::size_t count = given_.byte() % 4;
        const std::span columns(given_.array<CLHSM_COLUMN>(4), given_.byte() % 5);
        for (CLHSM_COLUMN& column : columns) {
            const std::uint8_t kind = given_.byte();
            const Buffer data = kind % 10 == CLHSM_COLUMN_RESULT ? given_.room() : given_.data();
            auto* const offsets = kind / 10 % 2 == 1 ? given_.array<std::uint64_t>(count + 1) : nullptr;
            auto* const lengths = kind / 20 % 2 == 1 ? given_.array<std::uint32_t>(count) : nullptr;
            if (offsets != nullptr) std::generate_n(offsets, count + 1, [&] { return given_.number(); });
            if (lengths != nullptr)
                std::generate_n(lengths, count, [&] { return static_cast<std::uint32_t>(given_.number()); });
            column = {kind % 10U, data.start,
                      data.size,  kind < 200 ? data.size / std::max(count, 1UL) : given_.number(),
                      offsets,    lengths};
        }
        const CLHSM_BATCH batch{sizeof batch,
                                given_.one_of(uses),
                                given_.mechanism(),
                                given_.handle(),
                                count,
                                columns.data(),
                                columns.size(),
                                given_.array<std::uint32_t>(count),
                                0};
        return given_.byte() % 2 == 0 ? module_.batch().Run(session_, &batch)
                                      : module_.batch().Submit(session_, &batch, nullptr);
    }

    const client::Module& module_;
    const CK_FUNCTION_LIST_3_2& p11_;
    Arguments given_;
    client::TokenSession own_{module_, 0};
    CK_SESSION_HANDLE session_ = CK_INVALID_HANDLE;
};

// Each sequence starts from a copy of this store, and so gets the same handles.
class Bench {
public:
    Bench() {
        setenv("CLHSM_HOME", home_.path().c_str(), 1);
        setenv("CLHSM_DEVICE", "openssl", 1);
        setenv("CLHSM_SERVER", "", 1);
        {
            emulator::Store store(home_.path());
            const auto login = emulator::Login::holding(0, bytes_of("serial"), CKU_SO, Bytes(32, 7));
            emulator::Change change(store, login, std::nullopt);
            for (const CK_USER_TYPE role : {CKU_SO, CKU_USER, CKU_CRYPTO_USER})
                change.record().roles[role] = {login.credential_for(role, bytes_of(pin), 4)};
            change.log("partition-created");
            change.commit();
        }
        store_keys();
        std::filesystem::copy_file(home_.path() / "store.db", home_.path() / "pristine");
    }

    void take(ByteView input) const {
        std::filesystem::copy_file(home_.path() / "pristine", home_.path() / "store.db",
                                   std::filesystem::copy_options::overwrite_existing);
        const client::Module module(client::bundled_module());
        Sequence sequence(module, input, mechanisms_);
        sequence.session().login(CKU_USER, bytes_of(pin));
        sequence.session().find({});
        sequence.run();
    }

private:
    void store_keys() {
        const client::Module module(client::bundled_module());
        CK_ULONG count = 256;
        mechanisms_.resize(count);
        module.check(module->C_GetMechanismList(0, mechanisms_.data(), &count), "list the mechanisms");
        mechanisms_.resize(count);

        const client::TokenSession session(module, 0);
        session.login(CKU_USER, bytes_of(pin));
        const auto stored = [](client::Template key, std::initializer_list<CK_ATTRIBUTE_TYPE> flags) {
            for (const CK_ATTRIBUTE_TYPE flag : flags) key.flag(flag, true);
            return key.flag(CKA_TOKEN, true);
        };
        for (const CK_KEY_TYPE type : {CKK_AES, CKK_GENERIC_SECRET}) {
            const client::Template key =
                stored(client::Template().number(CKA_CLASS, CKO_SECRET_KEY).number(CKA_KEY_TYPE, type),
                       {CKA_ENCRYPT, CKA_DECRYPT, CKA_SIGN, CKA_VERIFY, CKA_WRAP, CKA_UNWRAP, CKA_DERIVE});
            session.create(stored(key, {CKA_SENSITIVE}).bytes(CKA_VALUE, bytes_of(hidden_key)));
            session.create(stored(key, {CKA_EXTRACTABLE}).bytes(CKA_VALUE, Bytes(16, 1)).flag(CKA_SENSITIVE, false));
        }
        for (const client::Scheme profile : {client::Scheme::profile_a, client::Scheme::profile_b})
            session.create(
                stored(key_template(CKO_PRIVATE_KEY, profile), {CKA_SENSITIVE, CKA_DECRYPT, CKA_SIGN, CKA_DERIVE})
                    .bytes(CKA_VALUE, bytes_of(hidden_key)));
        client::generate_key(session, 1, client::Scheme::profile_b);
        client::generate_key(session, 2, client::Scheme::mlkem1024);
        session.generate_pair(
            CKM_RSA_PKCS_KEY_PAIR_GEN,
            stored(client::Template().number(CKA_MODULUS_BITS, 1024), {CKA_ENCRYPT, CKA_VERIFY, CKA_WRAP}),
            stored({}, {CKA_DECRYPT, CKA_SIGN, CKA_UNWRAP}));
    }

    TemporaryDirectory home_;
    std::vector<CK_MECHANISM_TYPE> mechanisms_;
};

} // namespace

std::map<std::string, Parser> parsers() {
    std::mt19937 random(1); // NOLINT(cert-msc51-cpp): the same examples each time
    std::vector<std::string> examples(4096, std::string(200, '\0'));
    for (std::string& example : examples)
        std::generate(example.begin(), example.end(), [&] { return static_cast<char>(random()); });
    return {{"calls", {examples, [bench = std::make_shared<Bench>()](ByteView input) { bench->take(input); }}}};
}

} // namespace clhsm::fuzz
