#include "host/backends/native_backend.h"
#include "host/backends/tabled_verifying.h"
#include "host/core/example_batch.h"
#include "tests/opencl/cases.h"
#include "tests/support/catch.h"

namespace clhsm::test {
namespace {

struct TabledHost {
    host::ThreadPool pool{1};
    host::NativeBackend native{{}, pool};
    host::KeyTables tables{3};
    reference::Random random = seeded(8);
    host::SignedData kind = host::SignedData::digest;

    // Checks every result, and returns how many went by a table.
    std::size_t run(const std::vector<Example>& examples, std::size_t count) {
        const host::EcdsaVerify operation(kind);
        const host::ExampleBatch batch(operation, examples, count);
        std::size_t tabled = 0;
        verify_with_tables(batch.batch(), {0, count}, tables, [&](const host::Batch& part, std::size_t /*items*/) {
            tabled += part.operation->pipeline() == &host::ecdsa_tabled_pipeline ? part.count : 0;
            native.run(part);
        });
        CHECK(batch.first_fault() == std::string());
        return tabled;
    }

    std::vector<Example> signatures(std::size_t count) {
        return random_signatures(kind, std::vector<std::size_t>(count, 20 + random() % 30), random);
    }
};

} // namespace

TEST_CASE_METHOD(TabledHost, "A key gets a table once it has signed often, and its forgeries still fail", "[host]") {
    std::vector<Example> examples = signatures(1);
    examples.push_back({examples[0].inputs, Status::bad_signature});
    examples[1].inputs[1][0] ^= 1;
    CHECK(run({examples[1]}, 100) == 0);
    CHECK(run(examples, 2 * host::KeyTables::signatures_before_table - 2) == 0);
    CHECK(run(examples, 2) == 0);
    CHECK(run(examples, 150) == 150);

    // The same x is not the same key.
    Bytes& key = examples[1].inputs[0];
    examples[1].inputs[1] = examples[0].inputs[1];
    (key.size() == 33 ? key.front() : key.back()) ^= 1;
    examples[1].status = key.size() == 33 ? Status::bad_signature : Status::bad_point;
    examples.push_back({{examples[0].inputs[0], Bytes(32), Bytes(63)}, Status::bad_signature_length});
    CHECK(run(examples, 30) == 10);
}

TEST_CASE_METHOD(TabledHost, "A key's table also serves messages that are still to be hashed", "[host]") {
    kind = host::SignedData::sha256_message;
    std::vector<Example> examples = random_signatures(kind, std::array<std::size_t, 2>{0, 700}, random);
    examples.push_back({examples[1].inputs, Status::bad_signature});
    examples[2].inputs[1].back() ^= 1;
    CHECK(run(examples, std::size_t{3} * host::KeyTables::signatures_before_table) == 0);
    CHECK(run(examples, 90) == 90);
}

TEST_CASE_METHOD(TabledHost, "There are never more tables than the limit", "[host]") {
    std::vector<Example> all;
    for (int key = 0; key < 6; key++) {
        all.push_back(signatures(1).front());
        run({all.back()}, 64);
    }
    CHECK(run(all, all.size()) == 3);
}

} // namespace clhsm::test
