#include "tests/support/token.h"

namespace clhsm::test {
namespace {

CK_UTF8CHAR* text(const char* characters) { return input_pointer(bytes_of(characters)); }

} // namespace

TEST_CASE("Every function of version 3.2 is exported by name and stands in its list", "[module]") {
    CK_INTERFACE* found = nullptr;
    REQUIRE(exported<CK_C_GetInterface>("C_GetInterface")(nullptr, nullptr, &found, 0) == CKR_OK);
    const auto& list = *static_cast<CK_FUNCTION_LIST_3_2*>(found->pFunctionList);
    std::vector<std::string> differing;
#define CLHSM_COMPARE(name) \
    if (list.name != exported<CK_##name>(#name)) differing.emplace_back(#name);
    CLHSM_FUNCTIONS_3_2(CLHSM_COMPARE)
    CHECK(differing == std::vector<std::string>{"C_GetInfo"}); // each list has its own
    CHECK(sizeof list == sizeof(void*) * (1 + 104));
}

TEST_CASE_METHOD(LoadedModule, "Interfaces are found by name and version, and each reports its own", "[module]") {
    const auto get_interface = exported<CK_C_GetInterface>("C_GetInterface");
    CK_INTERFACE* found = nullptr;
    for (CK_VERSION version : {CK_VERSION{2, 40}, CK_VERSION{3, 0}, CK_VERSION{3, 1}, CK_VERSION{3, 2}}) {
        REQUIRE(get_interface(text("PKCS 11"), &version, &found, 0) == CKR_OK);
        CK_INFO info{};
        REQUIRE(static_cast<CK_FUNCTION_LIST*>(found->pFunctionList)->C_GetInfo(&info) == CKR_OK);
        CHECK((info.cryptokiVersion.major == version.major && info.cryptokiVersion.minor == version.minor));
    }
    CK_VERSION future{2, 0};
    CHECK(get_interface(text(CLHSM_BATCH_INTERFACE), &future, &found, 0) == CKR_ARGUMENTS_BAD);
    CHECK(get_interface(text("Vendor other"), nullptr, &found, 0) == CKR_ARGUMENTS_BAD);
    CHECK(get_interface(nullptr, nullptr, &found, 1) == CKR_ARGUMENTS_BAD);

    CK_INTERFACE one{};
    CK_ULONG count = 1;
    CHECK(exported<CK_C_GetInterfaceList>("C_GetInterfaceList")(&one, &count) == CKR_BUFFER_TOO_SMALL);
    CHECK(count == 5);
}

TEST_CASE_METHOD(LoadedModule, "Initialising and finalising follow the standard", "[module]") {
    CK_ULONG count = 0;
    CK_C_INITIALIZE_ARGS arguments{};
    CHECK(module->C_Initialize(nullptr) == CKR_CRYPTOKI_ALREADY_INITIALIZED);
    CHECK(module->C_Finalize(&count) == CKR_ARGUMENTS_BAD);
    CHECK(module->C_GetOperationState(1, nullptr, nullptr) == CKR_FUNCTION_NOT_SUPPORTED);
    CHECK(module->C_Finalize(nullptr) == CKR_OK);
    CHECK(module->C_Finalize(nullptr) == CKR_CRYPTOKI_NOT_INITIALIZED);
    CHECK(module->C_GetSlotList(CK_FALSE, nullptr, &count) == CKR_CRYPTOKI_NOT_INITIALIZED);
    arguments.CreateMutex = [](void** /*mutex*/) { return CKR_OK; };
    CHECK(module->C_Initialize(&arguments) == CKR_ARGUMENTS_BAD);
    CHECK(module->C_Initialize(nullptr) == CKR_OK);
}

TEST_CASE_METHOD(EmptyHome, "A forced device that is absent stops C_Initialize, with the reason", "[module]") {
    const Setting device("CLHSM_DEVICE", "77");
    CHECK_HAS(thrown_by([] { client::Module module(client::bundled_module()); }), "CLHSM_DEVICE is '77'");
}

TEST_CASE_METHOD(LoadedModule, "An empty home shows one uninitialised token, and new ones keep their slots",
                 "[module]") {
    REQUIRE(module.tokens().size() == 1);
    CHECK(!module.tokens()[0].is_initialized());
    CK_SESSION_HANDLE handle = 0;
    CHECK(module->C_OpenSession(0, CKF_SERIAL_SESSION, nullptr, nullptr, &handle) == CKR_TOKEN_NOT_RECOGNIZED);
    CHECK(module->C_OpenSession(1, CKF_SERIAL_SESSION, nullptr, nullptr, &handle) == CKR_SLOT_ID_INVALID);
    CHECK(module->C_InitToken(0, text("1234567"), 7, text("short pin")) == CKR_PIN_LEN_RANGE);
    CHECK(!std::filesystem::exists(home));

    CHECK(module->C_InitToken(0, text("12345678"), 8, text("first")) == CKR_OK);
    CHECK(client::initialize_token(module, "it's; DROP TABLE objects", bytes_of(so_pin)) == 1);
    const std::vector<client::Token> tokens = module.tokens();
    REQUIRE(tokens.size() == 3);
    CHECK((tokens[0].label == "first" && tokens[1].label == "it's; DROP TABLE objects" && !tokens[2].is_initialized()));
    CHECK(client::TokenSession(module, 0).find({}).empty());
    CHECK_HAS(thrown_by([&] { client::TokenSession(module, 0).login(CKU_USER, bytes_of("1234")); }),
              "CKR_USER_PIN_NOT_INITIALIZED");
}

TEST_CASE_METHOD(LoadedModule, "Initialising a token again needs its PIN and no sessions, and erases it", "[module]") {
    LoggedIn::prepare(home);
    const auto initialize = [&](std::string_view pin) {
        return module->C_InitToken(0, input_pointer(bytes_of(pin)), pin.size(), text("again"));
    };
    {
        const client::TokenSession session(module, 0);
        session.create(public_template(Scheme::profile_a).flag(CKA_TOKEN, true));
        CHECK(initialize(so_pin) == CKR_SESSION_EXISTS);
    }
    CHECK(initialize(user_pin) == CKR_PIN_INCORRECT);
    CHECK(client::TokenSession(module, 0).find({}).size() == 1);
    CHECK(initialize(so_pin) == CKR_OK);
    CHECK(client::TokenSession(module, 0).find({}).empty());
    CHECK((module.tokens()[0].info.flags & CKF_USER_PIN_INITIALIZED) == 0);
}

TEST_CASE_METHOD(LoggedIn, "Login belongs to the token, and ends with its last session", "[module]") {
    const auto state_of = [&](CK_SESSION_HANDLE which) {
        CK_SESSION_INFO info{};
        return module->C_GetSessionInfo(which, &info) == CKR_OK ? info.state : CK_UNAVAILABLE_INFORMATION;
    };
    CK_SESSION_HANDLE reader = 0;
    CHECK(module->C_OpenSession(0, 0, nullptr, nullptr, &reader) == CKR_SESSION_PARALLEL_NOT_SUPPORTED);
    REQUIRE(module->C_OpenSession(0, CKF_SERIAL_SESSION, nullptr, nullptr, &reader) == CKR_OK);
    CHECK((state_of(reader) == CKS_RO_USER_FUNCTIONS && state_of(handle) == CKS_RW_USER_FUNCTIONS));
    CHECK(login(CKU_USER, user_pin) == CKR_USER_ALREADY_LOGGED_IN);
    CHECK(login(CKU_SO, so_pin) == CKR_USER_ANOTHER_ALREADY_LOGGED_IN);
    CHECK(login(9, so_pin) == CKR_USER_TYPE_INVALID);
    CHECK(module->C_InitPIN(handle, text("4321"), 4) == CKR_USER_NOT_LOGGED_IN);

    CHECK(module->C_Logout(reader) == CKR_OK);
    CHECK(module->C_Logout(reader) == CKR_USER_NOT_LOGGED_IN);
    CHECK(login(CKU_SO, so_pin) == CKR_SESSION_READ_ONLY_EXISTS);
    for (const std::string& wrong :
         {std::string(so_pin), std::string(), std::string(user_pin) + '\0', std::string(300, 'x')})
        CHECK(login(CKU_USER, wrong) == CKR_PIN_INCORRECT);
    CHECK(login(CKU_USER, user_pin) == CKR_OK);

    CHECK(module->C_CloseAllSessions(0) == CKR_OK);
    CHECK(module->C_CloseSession(reader) == CKR_SESSION_HANDLE_INVALID);
    CHECK(state_of(client::TokenSession(module, 0).handle()) == CKS_RW_PUBLIC_SESSION);
}

TEST_CASE_METHOD(LoggedIn, "Keys survive a change of PIN and the officer's reset, and the officer cannot see them",
                 "[module]") {
    session.create(private_template(Scheme::profile_a).flag(CKA_TOKEN, true));
    CHECK(module->C_SetPIN(handle, text("wrong"), 5, text("the second"), 10) == CKR_PIN_INCORRECT);
    CHECK(module->C_SetPIN(handle, input_pointer(bytes_of(user_pin)), user_pin.size(), text("the second"), 10) ==
          CKR_OK);
    module->C_Logout(handle);
    CHECK(login(CKU_USER, user_pin) == CKR_PIN_INCORRECT);
    CHECK(login(CKU_USER, "the second") == CKR_OK);

    module->C_Logout(handle);
    REQUIRE(login(CKU_SO, so_pin) == CKR_OK);
    CHECK(session.find({}).empty());
    CHECK(module->C_InitPIN(handle, text("the third"), 9) == CKR_OK);
    module->C_Logout(handle);
    REQUIRE(login(CKU_USER, "the third") == CKR_OK);
    CHECK(decrypt(plain(CKM_CLHSM_SUCI), session.find({}).at(0), hex(host::suci_a_examples.scheme_outputs[0])) ==
          "00012080f6");
}

TEST_CASE_METHOD(LoggedIn, "Null pointers are refused, and change nothing", "[module]") {
    const std::string before = read_file(store);
    CK_MECHANISM generation = plain(CKM_EC_KEY_PAIR_GEN);
    const Template key = public_template(Scheme::profile_b).flag(CKA_TOKEN, true);
    std::vector<CK_ATTRIBUTE> list = key.attributes();
    CK_ULONG number = 0;
    for (const CK_RV code :
         {module->C_GetInfo(nullptr),
          module->C_GetFunctionList(nullptr),
          module->C_GetSlotList(CK_TRUE, nullptr, nullptr),
          module->C_GetSlotInfo(0, nullptr),
          module->C_GetTokenInfo(0, nullptr),
          module->C_GetMechanismList(0, nullptr, nullptr),
          module->C_GetMechanismInfo(0, CKM_ECDSA, nullptr),
          module->C_InitToken(1, nullptr, 4, text("x")),
          module->C_InitToken(1, text("12345678"), 8, nullptr),
          module->C_SetPIN(handle, nullptr, 4, nullptr, 4),
          module->C_OpenSession(0, CKF_SERIAL_SESSION, nullptr, nullptr, nullptr),
          module->C_GetSessionInfo(handle, nullptr),
          module->C_Login(handle, CKU_USER, nullptr, 4),
          module->C_CreateObject(handle, nullptr, 3, &number),
          module->C_CreateObject(handle, list.data(), list.size(), nullptr),
          module->C_FindObjectsInit(handle, nullptr, 1),
          module->C_GenerateKeyPair(handle, nullptr, nullptr, 0, nullptr, 0, &number, &number),
          module->C_GenerateKeyPair(handle, &generation, list.data(), list.size(), nullptr, 0, &number, nullptr),
          module->C_DeriveKey(handle, nullptr, 1, nullptr, 0, &number),
          module->C_DecryptInit(handle, nullptr, 1),
          module->C_GenerateRandom(handle, nullptr, 8)})
        CHECK(code == CKR_ARGUMENTS_BAD);
    CHECK(read_file(store) == before);
}

TEST_CASE_METHOD(LoggedIn, "Random bytes differ from call to call", "[module]") {
    Bytes first(32);
    Bytes second(32);
    CHECK(module->C_GenerateRandom(handle, first.data(), 32) == CKR_OK);
    CHECK(module->C_GenerateRandom(handle, second.data(), 32) == CKR_OK);
    CHECK(first != second);
}

} // namespace clhsm::test
