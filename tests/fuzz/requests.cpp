// clhsmd's decoder and all that is behind it, as a client that is logged in and has keys.
#include "emulator/administration/partitions.h"
#include "network/server/arguments.h"
#include "network/server/dispatcher.h"
#include "support/temporary_directory.h"
#include "tests/fuzz/driver.h"

namespace clhsm::fuzz {
namespace {

using v1::Reply;
using v1::Request;

constexpr std::string_view pin = "the fuzzer's";
// No answer may ever hold it.
constexpr std::string_view hidden_key = "a key that the client may use :)";

std::string words(std::initializer_list<CK_ULONG> numbers) {
    return {reinterpret_cast<const char*>(numbers.begin()), sizeof(CK_ULONG) * numbers.size()};
}

void add_attribute(Request& request, CK_ATTRIBUTE_TYPE type, std::string_view value, bool is_element = false) {
    v1::Attribute& added = *request.add_attributes();
    added.set_type(type);
    added.mutable_value()->assign(value);
    added.set_is_element(is_element);
}

class Target {
public:
    Target() {
        const auto login = emulator::Login::holding(0, bytes_of("serial"), CKU_SO, Bytes(32, 7));
        {
            emulator::Change change(appliance_->store(), login, std::nullopt);
            change.record().roles[CKU_USER] = {login.credential_for(CKU_USER, bytes_of(pin), 4)};
            change.log("partition-created");
            change.commit();
        }
        start_again(true);
    }

    // Every so often, since inputs log out, close the session and fill it.
    void start_again(bool stores_keys = false) {
        anchor_ = {};
        application_.clear();
        application_ = must(v1::ATTACH, [](Request& request) { request.set_object(1); }).data();
        must(v1::OPEN_SESSION,
             [&](Request& request) { request.set_flags(CKF_SERIAL_SESSION | (stores_keys ? CKF_RW_SESSION : 0)); });
        login_ = must(v1::LOGIN, [](Request& request) {
                     request.set_flags(CKU_USER);
                     request.mutable_pin()->assign(pin);
                 }).logins(0);
        if (!stores_keys) return;
        for (const CK_KEY_TYPE type : {CKK_AES, CKK_GENERIC_SECRET, CKK_EC}) {
            must(v1::CREATE_OBJECT, [&](Request& request) {
                add_attribute(request, CKA_CLASS, words({type == CKK_EC ? CKO_PRIVATE_KEY : CKO_SECRET_KEY}));
                add_attribute(request, CKA_KEY_TYPE, words({type}));
                add_attribute(request, CKA_VALUE, hidden_key);
                if (type == CKK_EC) add_attribute(request, CKA_EC_PARAMS, text_of(hex("06082a8648ce3d030107")));
                for (const CK_ATTRIBUTE_TYPE flag :
                     {CKA_TOKEN, CKA_PRIVATE, CKA_SENSITIVE, CKA_SIGN, CKA_DECRYPT, CKA_DERIVE})
                    add_attribute(request, flag, "\1");
            });
        }
        start_again();
    }

    void take(ByteView input) {
        Request request;
        server::decode_request(input, request);
        // These take seconds by design.
        const bool is_slow =
            request.function() == v1::INIT_TOKEN || request.function() == v1::WARM_UP ||
            ((request.function() == v1::GENERATE_KEY || request.function() == v1::GENERATE_KEY_PAIR) &&
             request.mechanism().type() != CKM_AES_KEY_GEN && request.mechanism().type() != CKM_EC_KEY_PAIR_GEN);
        if (is_slow || request.count() > 1000 || request.room() > 100000) return;
        if (!request.application().empty()) request.set_application(application_);
        for (v1::Login& login : *request.mutable_logins()) {
            if (login.ticket() == "right") login = login_;
        }
        std::array<Request, 2> bundle{request, request};
        Reply reply;
        server::Dispatcher::Anchor own;
        dispatcher_.answer(account_, request, reply, &own);
        insist(reply.SerializeAsString().find(hidden_key) == std::string::npos, "a key stays on the server");
        insist(reply.code() == CKR_OK || reply.data().empty(), "a failure gives no data");
        std::array<Reply, 2> replies;
        if (request.function() == v1::OPERATE && dispatcher_.answer(account_, bundle, replies, &own)) {
            for (const Reply& one : replies)
                insist(one.code() == reply.code() && one.size() == reply.size(),
                       "a bundle is answered as a lone call is");
        }
        if (++inputs_ % 16 == 0) start_again();
    }

private:
    template <class Fill>
    Reply must(v1::Function function, const Fill& fill) {
        Request request;
        request.set_function(function);
        request.set_application(application_);
        request.set_session(1);
        fill(request);
        Reply reply;
        dispatcher_.answer(account_, request, reply, &anchor_);
        insist(reply.code() == CKR_OK, reply.reason());
        return reply;
    }

    TemporaryDirectory home_;
    std::shared_ptr<emulator::Appliance> appliance_ = std::make_shared<emulator::Appliance>(
        home_.path(), host::Settings{.device = "openssl"}, emulator::Store::Mode::served);
    server::Metrics metrics_;
    server::Lockouts lockouts_{home_.path()};
    server::Dispatcher dispatcher_{appliance_, {.wrong_pins = SIZE_MAX}, metrics_, lockouts_};
    std::shared_ptr<server::Account> account_ = std::make_shared<server::Account>();
    server::Dispatcher::Anchor anchor_;
    std::string application_;
    v1::Login login_;
    std::size_t inputs_ = 0;
};

// Mechanisms whose parameters have pointers or handles, with the key and the use that each takes.
struct Seed {
    CK_MECHANISM_TYPE type;
    CK_OBJECT_HANDLE key;
    CK_FLAGS use;
    std::string parameters;
};

std::string example_request(unsigned seed) {
    static const Immortal<std::vector<Seed>> examples(std::vector<Seed>{
        {CKM_AES_GCM, 1, CKF_DECRYPT, words({49, 12, 96, 61, 4, 128})},
        {CKM_AES_CBC_PAD, 1, CKF_DECRYPT, words({0, 0})},
        {CKM_AES_ECB_ENCRYPT_DATA, 1, CKF_SIGN, words({17, 32})},
        {CKM_MILENAGE, 1, CKF_SIGN, words({0, 24, 65, 16, 89, 2, 2, 0})},
        {CKM_SHA256_HMAC, 2, CKF_SIGN, ""},
        {CKM_SHA256, 0, CKF_DIGEST, ""},
        {CKM_ECDSA_SHA256, 3, CKF_SIGN, ""},
        {CKM_CLHSM_SUCI, 3, CKF_DECRYPT, ""},
        {CKM_ECDH1_DERIVE, 3, CKF_SIGN, words({CKD_NULL, 0, 0, 33, 41})},
        {CKM_ECIES, 3, CKF_DECRYPT, words({1, 6, 33, 105, CKES_AES_CTR, 128, 5, 256, 64, 0, 0, 0, 0})},
        {CKM_AES_KEY_GEN, 0, CKF_SIGN, ""}});
    const Seed& example = (*examples)[seed / v1::Function_ARRAYSIZE % examples->size()];
    Request request;
    request.set_function(static_cast<v1::Function>(seed % v1::Function_ARRAYSIZE));
    if (seed / 1000 % 4 != 0) request.set_application("own");
    request.set_session(1);
    request.set_object(example.key);
    request.set_other_object(2);
    request.set_flags(example.use);
    request.add_numbers(request.function() == v1::EXTRACT_OBJECTS ? example.key : CKA_VALUE);
    request.mutable_mechanism()->set_type(example.type);
    request.mutable_mechanism()->set_parameter(1);
    request.mutable_mechanism()->set_parameter_size(example.parameters.size());
    request.mutable_mechanism()->set_memory(example.parameters + std::string(48, '\2'));
    request.set_data(std::string(48, '\2'));
    request.set_room(request.function() == v1::EXTRACT_OBJECTS ? 1000 : 100);
    add_attribute(request, CKA_CLASS, words({CKO_SECRET_KEY}));
    add_attribute(request, CKA_KEY_TYPE, words({CKK_AES}));
    add_attribute(request, request.function() == v1::CREATE_OBJECT ? CKA_VALUE : CKA_VALUE_LEN,
                  request.function() == v1::CREATE_OBJECT ? words({1, 2}) : words({16}));
    add_attribute(request, CKA_UNWRAP_TEMPLATE, "");
    add_attribute(request, CKA_SENSITIVE, "\1", true);
    request.set_count(2);
    for (const CK_ULONG role : {CLHSM_COLUMN_DATA, CLHSM_COLUMN_RESULT}) {
        v1::Column& column = *request.add_columns();
        column.set_role(role);
        column.set_lengths(words({48 + (CK_ULONG{64} << 32)}));
        if (role == CLHSM_COLUMN_DATA) column.set_data(std::string(112, '\2'));
    }
    request.add_logins()->set_ticket("right");
    if (request.function() == v1::RESTORE) {
        request.add_sessions()->set_handle(1);
        request.add_bindings()->set_stored_id(1);
    }
    return request.SerializeAsString();
}

} // namespace

std::map<std::string, Parser> parsers() {
    std::vector<std::string> examples;
    for (unsigned seed = 0; seed < 4000; seed++) examples.push_back(example_request(seed));
    return {{"requests", {examples, [target = std::make_shared<Target>()](ByteView input) { target->take(input); }}}};
}

} // namespace clhsm::fuzz
