#include "host/opencl/spot_check.h"

#include "host/core/example_batch.h"
#include "host/error.h"
#include "host/operations/suci.h"
#include "opencl/base/contract.h"
#include "tests/support/catch.h"

namespace clhsm::test {

using namespace host;

TEST_CASE("The spot check judges a device by what it was sent, though the caller's buffer has changed", "[host]") {
    const KnownAnswers answers = suci_a_pipeline.known_answers();
    const Example& example = answers.examples.front();
    Bytes input = example.inputs.front();
    Bytes output(example.output.size());
    std::uint32_t status = 0;
    const Batch batch{answers.operation.get(), 1, {{{{input, input.size()}}}}, {{output, output.size()}}, &status};
    const ChunkLayout layout(1, suci_a_pipeline);
    Bytes memory(layout.block_size);
    Chunk::Destinations destinations;
    Chunk chunk(batch, layout, memory.data(), destinations);
    WholeSupply supply(1);
    REQUIRE(chunk.fill(supply, 1));
    chunk.stage(0);
    SpotCheck check(*answers.operation, chunk);

    input.back() ^= 1;
    check.prepare();
    *chunk.part<std::uint32_t>(layout.verdicts) = CLHSM_VERDICT_OK;
    std::ranges::copy(example.output, chunk.output_at(0).begin());
    CHECK_NOTHROW(check.verify());
    *chunk.part<std::uint32_t>(layout.verdicts) = CLHSM_VERDICT_BAD_MAC;
    CHECK_THROWS_AS(check.verify(), WrongAnswer);
}

} // namespace clhsm::test
