#include "host/lattice/lone_item.h"

#include "host/core/chunk.h"
#include "host/native/builds.h"
#include "opencl/base/contract.h"

namespace clhsm::host {
namespace {

constexpr std::size_t shared_words = std::size_t{CLHSM_SCRATCH_ROWS} * CLHSM_ROW_ALIGNMENT;

// The baseline's integer build has one lane. Only signing has a use for more, to make several attempts at once.
NativeTarget target_for(const Pipeline& pipeline) {
    static const NativeTarget fastest = runnable_native_builds().front().target;
    return pipeline.stages.back().repeats ? fastest : NativeTarget{InstructionSet::baseline, FieldForm::i32};
}

} // namespace

LoneItem::LoneItem(const Pipeline& pipeline)
    : pipeline_(pipeline),
      target_(target_for(pipeline)),
      size_((shared_words + pipeline.tile_rows * pipeline.stages.back().kernel->build_for(target_).lanes) *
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

std::span<std::uint32_t> LoneItem::tile() { return {scratch_.get() + shared_words, pipeline_.tile_rows}; }

Status LoneItem::run(std::span<const Stage> stages, ByteView key, const Inputs& inputs, ByteSpan output) {
    std::array<std::uint32_t, 2 * (max_columns + 1)> places{0, static_cast<std::uint32_t>(output.size())};
    const auto columns = static_cast<std::uint32_t>(pipeline_.columns.size());
    Secret input;
    for (std::size_t column = 0; column < columns; column++) {
        places[2 * column + 2] = static_cast<std::uint32_t>(input.size());
        places[2 * column + 3] = static_cast<std::uint32_t>(inputs[column].size());
        append(input, inputs[column]);
    }
    Secret result(output.size());
    std::array<std::uint32_t, 2> verdicts{};
    run_native_stages(stages, target_,
                      {places.data(), input.data(), verdicts.data(), result.data(), scratch_.get(),
                       reinterpret_cast<const std::uint32_t*>(key.data()), pipeline_.table().data(), 1, columns});
    // Only a pipeline's last stage gives the verdict out.
    const Status status = status_of_verdict(verdicts[0] != 0 ? verdicts[0] : *scratch_);
    if (status == Status::ok) std::copy(result.begin(), result.end(), output.begin());
    return status;
}

} // namespace clhsm::host
