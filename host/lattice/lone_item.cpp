#include "host/lattice/lone_item.h"

#include "host/core/chunk.h"
#include "host/native/builds.h"
#include "opencl/base/contract.h"

namespace clhsm::host {
namespace {

constexpr std::size_t shared_words = std::size_t{CLHSM_SCRATCH_ROWS} * CLHSM_ROW_ALIGNMENT;

// The last build has one lane. Only signing has a use for more, to make several attempts at once.
std::size_t build_for(const Pipeline& pipeline) {
    static const std::vector<std::size_t> runnable = runnable_native_builds();
    return pipeline.stages.back().repeats ? runnable.front() : runnable.back();
}

} // namespace

LoneItem::LoneItem(const Pipeline& pipeline)
    : pipeline_(pipeline),
      build_(build_for(pipeline)),
      size_((shared_words + pipeline.bulk.tile_rows * pipeline.stages.back().kernel->native[build_].lanes) *
            sizeof(std::uint32_t)),
      scratch_(static_cast<std::uint32_t*>(std::aligned_alloc(64, size_))) {
    if (!scratch_) throw std::bad_alloc();
    std::memset(scratch_.get(), 0, size_);
    *scratch_ = CLHSM_VERDICT_OK;
}

LoneItem::~LoneItem() {
    wipe(scratch_.get(), size_);
    wipe_stack();
}

std::span<std::uint32_t> LoneItem::tile() { return {scratch_.get() + shared_words, pipeline_.bulk.tile_rows}; }

Status LoneItem::run(std::span<const Stage> stages, ByteView key, const Inputs& inputs, ByteSpan output) {
    std::array<std::uint32_t, 2 * (max_inputs + 1)> places{0, static_cast<std::uint32_t>(output.size())};
    for (std::size_t column = 0, offset = 0; column < max_inputs; offset += inputs[column++].size()) {
        places[2 * column + 2] = static_cast<std::uint32_t>(offset);
        places[2 * column + 3] = static_cast<std::uint32_t>(inputs[column].size());
    }
    const Secret input = join<Secret>({inputs[0], inputs[1], inputs[2], inputs[3]});
    Secret result(output.size());
    std::array<std::uint32_t, 2> verdicts{};
    run_native_stages(stages, build_,
                      {places.data(), input.data(), verdicts.data(), result.data(), scratch_.get(),
                       reinterpret_cast<const std::uint32_t*>(key.data()), pipeline_.table().data(), 1, max_inputs});
    // Only a pipeline's last stage gives the verdict out.
    const Status status = status_of_verdict(verdicts[0] != 0 ? verdicts[0] : *scratch_);
    if (status == Status::ok) std::copy(result.begin(), result.end(), output.begin());
    return status;
}

} // namespace clhsm::host
