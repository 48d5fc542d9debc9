#include "clients/token/columns.h"
#include "support/points.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

using client::PackedColumn;
using Statuses = std::vector<std::uint32_t>;

struct Batches : LoggedIn {
    CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
    CK_OBJECT_HANDLE key = session.create(private_template(Scheme::profile_a));
    Bytes suci = hex(host::suci_a_examples.scheme_outputs[0]);
    Statuses statuses;

    CLHSM_BATCH request(CK_FLAGS operation, std::size_t count, std::span<const CLHSM_COLUMN> columns) {
        statuses.assign(count, 0);
        return {sizeof(CLHSM_BATCH), operation,      &mechanism,      key, count,
                columns.data(),      columns.size(), statuses.data(), 0};
    }

    CK_RV run(const CLHSM_BATCH& batch) const { return module.batch().Run(handle, &batch); }
};

} // namespace

TEST_CASE("The batch structures keep their layout", "[module]") {
    CHECK((sizeof(CLHSM_COLUMN) == 48 && offsetof(CLHSM_COLUMN, pLengths) == 40));
    CHECK((sizeof(CLHSM_BATCH) == 72 && offsetof(CLHSM_BATCH, pStatuses) == 56));
    CHECK(offsetof(CLHSM_BATCH_FUNCTIONS, GetLastError) == 40);
    CHECK((offsetof(CLHSM_BATCH_FUNCTIONS, WarmUp) == 72 && sizeof(CLHSM_COMPLETION) == 16));
}

TEST_CASE_METHOD(Batches, "Items at a fixed stride have their own lengths and statuses", "[module]") {
    const Bytes name = hex(host::suci_a_examples.scheme_outputs[1]);
    Bytes forged = suci;
    forged[33] ^= 1;
    const auto padded = [](const Bytes& item) { return join({item, Bytes(60 - item.size())}); };
    Bytes input = join({padded(suci), padded(forged), padded(name), Bytes(60), Bytes(60), Bytes(60), suci});
    std::vector<std::uint32_t> input_lengths{45, 45, 57, 45, 10, 61, 45};
    Bytes output(std::size_t{7} * 6, 0xee);
    std::vector<std::uint32_t> lengths(7, 99);
    const std::array columns{
        CLHSM_COLUMN{CLHSM_COLUMN_RESULT, output.data(), output.size(), 6, nullptr, lengths.data()},
        CLHSM_COLUMN{CLHSM_COLUMN_DATA, input.data(), input.size(), 60, nullptr, input_lengths.data()}};

    REQUIRE(run(request(CKF_DECRYPT, 7, columns)) == CKR_OK);
    CHECK(statuses == Statuses{CKR_OK, CKR_ENCRYPTED_DATA_INVALID, CKR_BUFFER_TOO_SMALL, CKR_ECC_POINT_INVALID,
                               CKR_ENCRYPTED_DATA_LEN_RANGE, CKR_ARGUMENTS_BAD, CKR_OK});
    CHECK(lengths == std::vector<std::uint32_t>{5, 0, 17, 0, 0, 0, 5});
    CHECK(to_hex(output) == "00012080f6ee" + std::string(60, 'e') + "00012080f6ee");
}

TEST_CASE_METHOD(Batches, "Offsets may point anywhere in the buffer, and never outside it", "[module]") {
    Bytes input = join({Bytes(3), suci});
    const std::vector<std::uint64_t> offsets{3, 4, UINT64_MAX, 49, UINT64_MAX - 44, 3, 3};
    std::vector<std::uint32_t> input_lengths(7, 45);
    const std::vector<std::uint64_t> output_offsets{0, 5, 5, 5, 5, 10, 5, 11};
    Bytes output(10);
    std::vector<std::uint32_t> lengths(7);
    const std::array columns{
        CLHSM_COLUMN{CLHSM_COLUMN_DATA, input.data(), input.size(), 0, offsets.data(), input_lengths.data()},
        CLHSM_COLUMN{CLHSM_COLUMN_RESULT, output.data(), output.size(), 0, output_offsets.data(), lengths.data()}};
    REQUIRE(run(request(CKF_DECRYPT, 7, columns)) == CKR_OK);
    Statuses expected(7, CKR_ARGUMENTS_BAD);
    expected[0] = CKR_OK;
    CHECK(statuses == expected);
    CHECK(to_hex(output) == "00012080f60000000000");
}

TEST_CASE_METHOD(Batches, "A malformed batch is refused whole, and no status says OK", "[module]") {
    Bytes output(5);
    std::uint32_t length = 0;
    const CLHSM_COLUMN data{CLHSM_COLUMN_DATA, suci.data(), suci.size(), suci.size(), nullptr, nullptr};
    const CLHSM_COLUMN result{CLHSM_COLUMN_RESULT, output.data(), 5, 5, nullptr, &length};
    const auto changed = [](CLHSM_COLUMN column, auto member, auto value) {
        column.*member = value;
        return column;
    };
    using C = CLHSM_COLUMN;
    for (const std::vector<C>& columns :
         std::vector<std::vector<C>>{{},
                                     {data},
                                     {data, data, result},
                                     {data, result, changed(data, &C::role, CLHSM_COLUMN_SIGNATURE)},
                                     {data, changed(result, &C::role, 9UL)},
                                     {changed(data, &C::pData, nullptr), result},
                                     {data, changed(result, &C::pLengths, nullptr)}}) {
        CHECK(run(request(CKF_DECRYPT, 1, columns)) == CKR_ARGUMENTS_BAD);
        CHECK(statuses == Statuses{CKR_ARGUMENTS_BAD});
        CHECK(std::string(module.batch().GetLastError()) != std::string());
    }

    const std::array columns{data, result};
    const auto run_with = [&](auto member, auto value) {
        CLHSM_BATCH batch = request(CKF_DECRYPT, 1, columns);
        batch.*member = value;
        return run(batch);
    };
    using B = CLHSM_BATCH;
    CHECK(run_with(&B::ulSize, 8UL) == CKR_ARGUMENTS_BAD);
    CHECK(run_with(&B::operation, CKF_DECRYPT | CKF_SIGN) == CKR_ARGUMENTS_BAD);
    CHECK(run_with(&B::operation, CKF_SIGN) == CKR_MECHANISM_INVALID);
    CHECK(run_with(&B::ulItemCount, CLHSM_BATCH_MAX_ITEMS + 1) == CKR_ARGUMENTS_BAD);
    CHECK(run_with(&B::pMechanism, nullptr) == CKR_ARGUMENTS_BAD);
    CHECK(run_with(&B::pStatuses, nullptr) == CKR_ARGUMENTS_BAD);
    CHECK(run_with(&B::hKey, CK_INVALID_HANDLE) == CKR_KEY_HANDLE_INVALID);
    CHECK(module.batch().Run(handle, nullptr) == CKR_ARGUMENTS_BAD);
    CHECK(output == Bytes(5));
    CHECK(run_with(&B::ulItemCount, 0UL) == CKR_OK);
    CHECK(run_with(&B::ulItemCount, 1UL) == CKR_OK);
    CHECK(std::string(module.batch().GetLastError()) == std::string());
}

TEST_CASE_METHOD(Batches, "A batch signs, and verifies under one key or a key for each item", "[module]") {
    PackedColumn messages;
    for (std::size_t size = 0; size < 20; size++) messages.add(Bytes(10 * size, 3));
    mechanism = plain(CKM_ECDSA_SHA256);
    const client::Results signed_items(session, CKF_SIGN, mechanism,
                                       session.create(private_template(Scheme::profile_b)), messages, 64);

    const Bytes point = reference::public_key(Scheme::profile_b, test_key(Scheme::profile_b));
    PackedColumn signatures;
    PackedColumn keys;
    for (std::size_t item = 0; item < 20; item++) {
        signatures.add(signed_items.at(item == 3 ? 4 : item));
        keys.add(item == 5 ? Bytes(33, 7) : item % 2 == 0 ? point : compress_point(point));
    }
    const std::array columns{messages.as(CLHSM_COLUMN_DATA), signatures.as(CLHSM_COLUMN_SIGNATURE),
                             keys.as(CLHSM_COLUMN_PUBLIC_KEY)};
    Statuses expected(20, CKR_OK);
    expected[3] = CKR_SIGNATURE_INVALID;

    key = session.create(public_template(Scheme::profile_b));
    CHECK(run(request(CKF_VERIFY, 20, columns)) == CKR_ARGUMENTS_BAD);
    CHECK(run(request(CKF_VERIFY, 20, std::span(columns).first(2))) == CKR_OK);
    CHECK(statuses == expected);

    key = CK_INVALID_HANDLE;
    expected[5] = CKR_PUBLIC_KEY_INVALID;
    CHECK(run(request(CKF_VERIFY, 20, std::span(columns).first(2))) == CKR_ARGUMENTS_BAD);
    CHECK(run(request(CKF_VERIFY, 20, columns)) == CKR_OK);
    CHECK(statuses == expected);
}

TEST_CASE("Pinned buffers serve as columns", "[module]") {
    const std::string only(environment("CLHSM_TEST_BACKEND"));
    for (const std::string& device : only.empty() ? std::vector<std::string>{"native", "cpu"} : std::vector{only}) {
        const Setting setting("CLHSM_DEVICE", device);
        Batches token;
        const CLHSM_BATCH_FUNCTIONS& functions = token.module.batch();
        constexpr std::size_t count = 50;
        void* buffer = nullptr;
        CHECK(functions.AllocateBuffer(0, &buffer) == CKR_ARGUMENTS_BAD);
        REQUIRE(functions.AllocateBuffer(count * 50, &buffer) == CKR_OK);
        const ByteSpan bytes(static_cast<std::uint8_t*>(buffer), count * 50);
        for (std::size_t item = 0; item < count; item++)
            std::copy(token.suci.begin(), token.suci.end(), &bytes[45 * item]);
        bytes[45 * 7 + 40] ^= 1;

        std::vector<std::uint32_t> lengths(count);
        const std::array columns{
            CLHSM_COLUMN{CLHSM_COLUMN_DATA, buffer, count * 45, 45, nullptr, nullptr},
            CLHSM_COLUMN{CLHSM_COLUMN_RESULT, &bytes[count * 45], count * 5, 5, nullptr, lengths.data()}};
        const CLHSM_BATCH batch = token.request(CKF_DECRYPT, count, columns);
        CHECK(token.run(batch) == CKR_OK);
        Statuses expected(count, CKR_OK);
        expected[7] = CKR_ENCRYPTED_DATA_INVALID;
        CHECK(token.statuses == expected);
        CHECK(to_hex(bytes.last(5)) == "00012080f6");

        Bytes name(200);
        CK_ULONG size = name.size();
        CHECK(functions.GetDevice(token.handle, &batch, name.data(), &size) == CKR_OK);
        CHECK(text_of(name).starts_with(device + ": "));
        CHECK(functions.FreeBuffer(buffer) == CKR_OK);
        CHECK(functions.FreeBuffer(buffer) == CKR_ARGUMENTS_BAD);
    }
}

} // namespace clhsm::test
