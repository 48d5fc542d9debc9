#include "host/engine.h"

#include "host/core/example_batch.h"
#include "host/operations/ecdsa.h"
#include "host/operations/signatures.h"
#include "host/operations/suci.h"
#include "host/threads/thread_pool.h"
#include "tests/support/token.h"

namespace clhsm::test {

using namespace host;

TEST_CASE("A first lone call goes to OpenSSL, and a large batch to no OpenCL CPU that has not been tuned", "[host]") {
    Engine engine({});
    const KnownAnswers answers = suci_a_pipeline.known_answers();
    CHECK(engine.describe(*answers.operation, 1).starts_with("openssl: "));
    engine.warm_up(*answers.operation);
    CHECK(engine.describe(*answers.operation, max_batch_items).find("cpu: ") == std::string::npos);
}

TEST_CASE("Lone calls stay right when they pass to the kernels, and keep off a stack that is too small", "[host]") {
    Engine engine({});
    const KnownAnswers answers = suci_b_pipeline.fresh_examples(20);
    std::function<void()> call_often = [&] {
        for (std::size_t call = 0; call < 400; call++) {
            const ExampleBatch one(*answers.operation, {&answers.examples[call % answers.examples.size()], 1}, 1);
            engine.run(one.batch());
            CHECK(one.first_fault().empty());
        }
    };
    call_often();

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 49152);
    pthread_t thread{};
    const auto start = [](void* work) { return (*static_cast<std::function<void()>*>(work))(), work; };
    REQUIRE(pthread_create(&thread, &attributes, start, &call_often) == 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

TEST_CASE("A forced device gets even a lone call, unless the operation has no kernels", "[host]") {
    const KnownAnswers answers = suci_a_pipeline.known_answers();
    const Sign sign(SignatureKind::pair, EcKey::generate(Curve::p256), signature_size);
    for (const char* device : {"native", "1"}) {
        Engine engine({.device = device});
        CHECK(engine.describe(*answers.operation, 1).starts_with("native: "));
        CHECK(engine.describe(sign, 1000).starts_with("openssl: "));
    }
}

TEST_CASE("A forced device that is absent is an error", "[host]") {
    CHECK_HAS(thrown_by([] { Engine({.device = "99"}); }), "the last index");
    CHECK_HAS(thrown_by([] { Engine({.device = "cuda\n"}); }), "'cuda\\x0a'; it takes auto, gpu");
    CHECK_HAS(thrown_by([] { Engine({.device = "cpu", .may_start_threads = false}); }), "needs threads");
    CHECK_HAS(thrown_by([] { Engine({.device = "native", .tuning = {.lanes = 1}}); }), "no native kernels");
}

TEST_CASE("Tuning is read, and a slip in it is named", "[host]") {
    const Tuning tuning = Tuning::parse("field=integer, lanes=4,chunk=100");
    CHECK((tuning.form == FieldForm::i32 && tuning.lanes == 4 && tuning.chunk == 100 && tuning.group == 0));
    for (const char* slip : {"lanes=3", "lanes=16", "chunk=0", "field=float", "colour=1", "threads"})
        CHECK_HAS(thrown_by([&] { Tuning::parse(slip); }), in_quotes(slip));
}

TEST_CASE("A batch of 2^24 items runs, and one more is refused", "[host]") {
    // All but three are empty, and so are refused at no cost.
    Engine engine({.device = "native"});
    const KnownAnswers answers = suci_a_pipeline.known_answers();
    const Bytes& item = answers.examples.front().inputs.front();
    std::vector<std::uint32_t> lengths(max_batch_items);
    lengths.front() = lengths[max_batch_items / 2] = lengths.back() = static_cast<std::uint32_t>(item.size());
    std::vector<std::uint32_t> statuses(max_batch_items, UINT32_MAX);
    Bytes output(5 * max_batch_items);
    Batch batch{
        answers.operation.get(), max_batch_items, {InputColumn::repeating(item)}, {{output, 5}}, statuses.data()};
    batch.inputs[0].lengths = lengths.data();

    engine.run(batch);
    const auto count_of = [&](Status status) {
        return static_cast<std::size_t>(
            std::count(statuses.begin(), statuses.end(), static_cast<std::uint32_t>(status)));
    };
    CHECK(count_of(Status::ok) == 3);
    CHECK(count_of(Status::bad_length) == max_batch_items - 3);
    CHECK(to_hex(ByteView(output).last(5)) == suci_example_plaintexts[0]);
    batch.count++;
    CHECK_THROWS_AS(engine.run(batch), std::length_error);
}

TEST_CASE("A helper thread's exception reaches the caller", "[host]") {
    ThreadPool pool;
    const auto caller = std::this_thread::get_id();
    std::atomic<bool> helped = false;
    const auto work = [&] {
        if (std::this_thread::get_id() == caller) return helped.wait(false);
        helped = true;
        helped.notify_all();
        throw std::runtime_error("from the helper");
    };
    CHECK(thrown_by([&] { pool.run(2, work); }) == "from the helper");
}

} // namespace clhsm::test
