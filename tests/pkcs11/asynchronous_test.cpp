// Submit and Complete, and asynchronous sessions.
#include "support/handles.h"
#include "tests/support/token.h"

#include <poll.h>

#include <deque>
#include <set>

namespace clhsm::test {
namespace {

// Copies of one SUCI, and room for their results.
struct Load {
    Load(CK_OBJECT_HANDLE key, std::size_t count)
        : offsets(count), sizes(count, 45), lengths(count), statuses(count, UINT32_MAX), output(5 * count) {
        columns = {{{CLHSM_COLUMN_DATA, suci.data(), suci.size(), 0, offsets.data(), sizes.data()},
                    {CLHSM_COLUMN_RESULT, output.data(), output.size(), 5, nullptr, lengths.data()}}};
        batch = {sizeof batch, CKF_DECRYPT, &mechanism, key, count, columns.data(), columns.size(), statuses.data(), 0};
    }

    bool has_all(CK_RV code) const {
        return std::count(statuses.begin(), statuses.end(), code) == std::ssize(statuses);
    }
    bool is_right() const { return has_all(CKR_OK) && to_hex(ByteView(output).last(5)) == "00012080f6"; }

    Bytes suci = hex(host::suci_a_examples.scheme_outputs[0]);
    CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
    std::vector<std::uint64_t> offsets;
    std::vector<std::uint32_t> sizes, lengths, statuses;
    Bytes output;
    std::array<CLHSM_COLUMN, 2> columns{};
    CLHSM_BATCH batch{};
};

struct Asynchronous : LoggedIn {
    CK_OBJECT_HANDLE key = session.create(private_template(Scheme::profile_a));
    const CLHSM_BATCH_FUNCTIONS& batches = module.batch();
    const CK_FUNCTION_LIST_3_2* p11 = nullptr;
    CK_SESSION_HANDLE own = CK_INVALID_HANDLE;
    int descriptor = -1;
    std::deque<Load> loads;

    Asynchronous() {
        CK_INTERFACE* found = nullptr;
        EXPORTED(C_GetInterface)(nullptr, nullptr, &found, 0);
        p11 = static_cast<const CK_FUNCTION_LIST_3_2*>(found->pFunctionList);
        REQUIRE(p11->C_OpenSession(0, CKF_SERIAL_SESSION | CKF_ASYNC_SESSION, nullptr, nullptr, &own) == CKR_OK);
        REQUIRE(batches.GetDescriptor(own, &descriptor) == CKR_OK);
    }
    ~Asynchronous() { p11->C_CloseSession(own); }

    bool is_readable(int wait_ms = 120000) const {
        pollfd wanted{descriptor, POLLIN, 0};
        return poll(&wanted, 1, wait_ms) == 1;
    }

    CK_RV submit(std::size_t count) {
        Load& load = loads.emplace_back(key, count);
        return batches.Submit(own, &load.batch, &load);
    }

    std::vector<CLHSM_COMPLETION> complete(std::size_t room) const {
        std::vector<CLHSM_COMPLETION> finished(room);
        CK_ULONG count = 99;
        REQUIRE(batches.Complete(own, finished.data(), room, &count) == CKR_OK);
        finished.resize(count);
        return finished;
    }

    CK_RV poll_call(std::string function, CK_ASYNC_DATA* result = nullptr) const {
        return p11->C_AsyncComplete(own, reinterpret_cast<CK_UTF8CHAR*>(function.data()), result);
    }
    CK_RV await_call(const char* function, CK_ASYNC_DATA* result = nullptr) const {
        REQUIRE(is_readable());
        return poll_call(function, result);
    }

    CK_RV start_decrypting(Bytes suci, CK_BYTE* output, CK_ULONG room) const {
        CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
        REQUIRE(p11->C_DecryptInit(own, &mechanism, key) == CKR_OK);
        return p11->C_Decrypt(own, suci.data(), suci.size(), output, &room);
    }

    // A new login reads the policy.
    void set_pace() {
        change_policy([](emulator::Policy& policy) { policy.pace = emulator::Pace::luna_5g; });
        become(CKU_USER, user_pin);
        key = session.create(private_template(Scheme::profile_a));
    }
};

} // namespace

TEST_CASE_METHOD(Asynchronous, "Each submitted batch comes back once, and the descriptor says when", "[module]") {
    CHECK((!is_readable(0) && complete(4).empty()));
    for (const std::size_t count : {1UL, 300UL, 1UL, 7UL, 4097UL, 2UL, 33UL}) REQUIRE(submit(count) == CKR_OK);
    std::set<void*> tags;
    while (tags.size() < loads.size()) {
        REQUIRE(is_readable());
        const auto finished = complete(2);
        REQUIRE(!finished.empty());
        for (const CLHSM_COMPLETION& one : finished)
            CHECK((one.rv == CKR_OK && tags.insert(one.pTag).second && static_cast<Load*>(one.pTag)->is_right()));
    }
    CHECK((!is_readable(0) && complete(4).empty()));
    CHECK((submit(0) == CKR_OK && is_readable() && complete(4).size() == 1));
}

TEST_CASE_METHOD(Asynchronous, "A batch that Submit refuses never completes, and no status says OK", "[module]") {
    key = 12345;
    CHECK((submit(3) == CKR_KEY_HANDLE_INVALID && loads.back().has_all(CKR_KEY_HANDLE_INVALID)));
    CHECK((!is_readable(0) && complete(1).empty()));
    CK_ULONG count = 0;
    CHECK(batches.Submit(own, nullptr, nullptr) == CKR_ARGUMENTS_BAD);
    CHECK(batches.Complete(own, nullptr, 1, &count) == CKR_ARGUMENTS_BAD);
    CHECK(batches.GetDescriptor(own, nullptr) == CKR_ARGUMENTS_BAD);
}

TEST_CASE_METHOD(Asynchronous, "Closing a session leaves each of its batches done or failed", "[module]") {
    for (int batch = 0; batch < 40; batch++) REQUIRE(submit(200) == CKR_OK);
    REQUIRE(p11->C_CloseSession(own) == CKR_OK);
    for (const Load& load : loads) CHECK((load.is_right() || load.has_all(CKR_SESSION_CLOSED)));
}

TEST_CASE_METHOD(Asynchronous, "A caller that collects nothing is told that the module is busy", "[module]") {
    const Load& empty = loads.emplace_back(key, 0);
    std::size_t taken = 0;
    while (taken < 70000 && batches.Submit(own, &empty.batch, nullptr) == CKR_OK) taken++;
    CHECK(taken == 65536);
    CHECK((submit(2) == CKR_CLHSM_BUSY && loads.back().has_all(CKR_CLHSM_BUSY)));
    CHECK_HAS(batches.GetLastError(), "65,536");

    // A single call is then done on the spot.
    Bytes output(5);
    CHECK((start_decrypting(empty.suci, output.data(), 5) == CKR_OK && to_hex(output) == "00012080f6"));
    CHECK((is_readable() && !complete(1).empty() && submit(2) == CKR_OK));
}

TEST_CASE_METHOD(Asynchronous, "A pace holds results back and bounds what is queued", "[module]") {
    set_pace();
    CK_BYTE output[5] = {};
    REQUIRE(start_decrypting(Load(key, 0).suci, output, 5) == CKR_PENDING);
    CHECK(await_call("C_Decrypt") == CKR_OK);
    if (is_served()) SKIP_TEST("a client does not know how far behind the pace is");
    // Ten minutes' worth, of items that are refused at no cost.
    Load& load = loads.emplace_back(key, 1000000);
    std::fill(load.sizes.begin(), load.sizes.end(), 0);
    REQUIRE(batches.Submit(own, &load.batch, &load) == CKR_OK);
    CHECK(submit(1) == CKR_CLHSM_BUSY);
    CHECK((!is_readable(500) && complete(1).empty()));
}

TEST_CASE_METHOD(Asynchronous, "A call on an asynchronous session is pending until it is collected", "[module]") {
    CK_SESSION_INFO info{};
    CHECK((p11->C_GetSessionInfo(own, &info) == CKR_OK && (info.flags & CKF_ASYNC_SESSION) != 0));
    CK_TOKEN_INFO token{};
    CHECK((p11->C_GetTokenInfo(0, &token) == CKR_OK && (token.flags & CKF_ASYNC_SESSION_SUPPORTED) != 0));
    CHECK((module.tokens().front().info.flags & CKF_ASYNC_SESSION_SUPPORTED) == 0); // through version 2.40

    Bytes suci = Load(key, 0).suci;
    Bytes output(9, 0xee);
    CK_ULONG size = 0;
    REQUIRE(start_decrypting(suci, output.data(), 4) == CKR_BUFFER_TOO_SMALL);
    REQUIRE((p11->C_Decrypt(own, suci.data(), suci.size(), nullptr, &size) == CKR_OK && size == 5));
    REQUIRE(p11->C_Decrypt(own, suci.data(), suci.size(), output.data(), &size) == CKR_PENDING);
    CHECK(p11->C_Decrypt(own, suci.data(), suci.size(), output.data(), &size) == CKR_OPERATION_ACTIVE);
    CHECK(poll_call("C_Sign") == CKR_OPERATION_NOT_INITIALIZED);
    CK_UTF8CHAR name[] = "C_Decrypt";
    CHECK(p11->C_AsyncGetID(own, name, &size) == CKR_STATE_UNSAVEABLE);
    CHECK(p11->C_AsyncJoin(own, name, 1, nullptr, 0) == CKR_SAVED_STATE_INVALID);

    CK_ASYNC_DATA result{};
    CHECK((is_readable() && complete(1).empty()));
    CHECK((poll_call("C_Decrypt", &result) == CKR_OK && result.pValue == output.data() && result.ulValue == 5));
    CHECK(to_hex(output) == "00012080f6eeeeeeee");
    CHECK((poll_call("C_Decrypt") == CKR_OPERATION_NOT_INITIALIZED && !is_readable(0)));
    CHECK(p11->C_AsyncGetID(own, name, &size) == CKR_OPERATION_NOT_INITIALIZED);

    suci.back() ^= 1;
    REQUIRE(start_decrypting(suci, &output[4], 5) == CKR_PENDING);
    CHECK((await_call("C_Decrypt", &result) == CKR_ENCRYPTED_DATA_INVALID && result.pValue == &output[4]));
    CHECK(to_hex(output) == "00012080f6eeeeeeee");
}

TEST_CASE_METHOD(Asynchronous, "Signing and verifying in parts end asynchronously", "[module]") {
    CK_MECHANISM mechanism = plain(CKM_ECDSA_SHA256);
    Bytes message = to_bytes(bytes_of("sample"));
    Bytes signature(64);
    CK_ULONG size = signature.size();
    REQUIRE(p11->C_SignInit(own, &mechanism, session.create(private_template(Scheme::profile_b))) == CKR_OK);
    REQUIRE(p11->C_SignUpdate(own, message.data(), message.size()) == CKR_OK);
    // Through a server, only one-part calls are left pending.
    REQUIRE(p11->C_SignFinal(own, signature.data(), &size) == (is_served() ? CKR_OK : CKR_PENDING));
    if (!is_served()) REQUIRE(await_call("C_SignFinal") == CKR_OK);

    const CK_OBJECT_HANDLE public_key = session.create(public_template(Scheme::profile_b));
    CHECK(verify(mechanism, public_key, message, signature) == CKR_OK);
    for (const auto& [length, verdict] : {std::pair(6UL, CKR_OK), {5UL, CKR_SIGNATURE_INVALID}}) {
        REQUIRE(p11->C_VerifyInit(own, &mechanism, public_key) == CKR_OK);
        REQUIRE(p11->C_Verify(own, message.data(), length, signature.data(), size) == CKR_PENDING);
        CHECK(await_call("C_Verify") == verdict);
    }
}

TEST_CASE_METHOD(Asynchronous, "A pending call that is cancelled or logged out never writes its buffer", "[module]") {
    Bytes output(5);
    const Bytes suci = Load(key, 0).suci;
    REQUIRE(start_decrypting(suci, output.data(), 5) == CKR_PENDING);
    CHECK(p11->C_SessionCancel(own, CKF_DECRYPT) == CKR_OK);
    REQUIRE(start_decrypting(suci, output.data(), 5) == CKR_PENDING);
    CHECK(p11->C_Logout(own) == CKR_OK);
    CHECK((poll_call("C_Decrypt") == CKR_OPERATION_NOT_INITIALIZED && !is_readable(100)));
    CHECK((p11->C_CloseSession(own) == CKR_OK && output == Bytes(5)));
}

} // namespace clhsm::test
