#include "host/core/example_batch.h"
#include "host/engine.h"
#include "host/operations/authentication_kernels.h"
#include "host/scheduling/gathered_batch.h"
#include "tests/support/catch.h"

#include <deque>
#include <set>

namespace clhsm::test {
namespace {

using namespace host;

// Three vectors from one subscriber's key, each with a RAND that is still to be drawn.
struct VectorRequest {
    static constexpr std::size_t count = 3;
    static constexpr std::size_t vector_size = 70;

    VectorRequest(const AkaScheme& scheme, const Example& example) : operation(scheme), inputs(example.inputs) {
        batch.inputs = {InputColumn::repeating(inputs[0]), InputColumn::repeating(inputs[1]),
                        InputColumn::repeating(inputs[2]), InputColumn::random(rand_size)};
    }

    // Checks each vector against the RAND at its start, and adds that to `seen`.
    void check(std::set<Bytes>& seen) const {
        for (std::size_t item = 0; item < count; item++) {
            const ByteView vector = ByteView(output).subspan(item * vector_size, vector_size);
            const Bytes rand = to_bytes(vector.first(rand_size));
            CHECK((statuses.at(item) == 0 && rand != Bytes(rand_size) && seen.insert(rand).second));
            CHECK(answered(operation, {inputs[0], inputs[1], inputs[2], rand}).output == to_bytes(vector));
        }
    }

    Authenticate operation;
    std::vector<Bytes> inputs;
    Bytes output = Bytes(count * vector_size);
    std::array<std::uint32_t, count> statuses{1, 1, 1};
    Batch batch{&operation, count, {}, {{output, vector_size}}, statuses.data()};
};

struct Vectors {
    KnownAnswers known = authentication_pipelines().front().known_answers();
    AkaScheme scheme = dynamic_cast<const Authenticate&>(*known.operation).scheme();
    std::deque<VectorRequest> requests;
    std::set<Bytes> seen;
};

} // namespace

TEST_CASE_METHOD(Vectors, "Each gathered vector has a RAND of its own", "[host]") {
    const std::array batches{&std::as_const(requests.emplace_back(scheme, known.examples[0]).batch),
                             &std::as_const(requests.emplace_back(scheme, known.examples[2]).batch)};
    const GatheredBatch gathered(batches);
    Engine({.device = "native"}).run(gathered.batch());
    gathered.scatter();
    for (const VectorRequest& request : requests) request.check(seen);
}

TEST_CASE_METHOD(Vectors, "Requests that differ in a parameter keep their own", "[host]") {
    std::vector<AkaScheme> schemes(6, scheme);
    schemes[1].amf[0] ^= 1;
    schemes[2].operator_key[15] ^= 1;
    schemes[3].is_derived = true;
    schemes[4].milenage_constants[0] ^= 1;
    schemes[5].storage_key[0] ^= 1;
    for (const AkaScheme& other : std::span(schemes).subspan(1))
        CHECK_FALSE(can_gather(Authenticate(scheme), Authenticate(other)));

    AkaScheme home = scheme;
    home.kind = VectorKind::eps;
    std::vector<AkaScheme> others(2, home);
    others[0].network = {1};
    others[1].kind = VectorKind::eap_aka_prime;
    for (const AkaScheme& other : others) CHECK_FALSE(can_gather(Authenticate(home), Authenticate(other)));

    std::atomic<int> failures{0};
    {
        Engine engine({.device = "native", .tuning = {.threads = 1}});
        for (std::size_t number = 0; number < 200; number++) {
            engine.submit({requests.emplace_back(schemes[number / 2 % 5], known.examples[0]).batch,
                           [&](const std::exception_ptr& failure) { failures += failure ? 1 : 0; }});
        }
    }
    CHECK(failures == 0);
    for (const VectorRequest& request : requests) request.check(seen);

    const std::array<const Batch*, 2> unlike{&requests[0].batch, &requests[2].batch};
    CHECK_THROWS_AS(GatheredBatch(unlike), std::logic_error);
}

} // namespace clhsm::test
