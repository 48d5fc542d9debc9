// One item through the host's lattice kernels, on the caller's thread. This stands where other operations have OpenSSL,
// which lacks these before version 3.5.
#pragma once

#include "host/core/operation.h"
#include "support/handles.h"

namespace clhsm::host {

class LoneItem {
public:
    explicit LoneItem(const Pipeline& pipeline);
    LoneItem(const LoneItem&) = delete;
    LoneItem& operator=(const LoneItem&) = delete;
    ~LoneItem();

    // Its rows, which start as zeros and last from one run to the next. Not for signing, which has several lanes.
    std::span<std::uint32_t> tile();
    // Some of the pipeline's stages, or others that share its tile. A failure leaves the output as it was.
    Status run(std::span<const Stage> stages, ByteView key, const Inputs& inputs, ByteSpan output);

private:
    const Pipeline& pipeline_;
    NativeTarget target_;
    std::size_t size_;
    Handle<std::uint32_t, std::free> scratch_;
};

class KernelWorker final : public Worker {
public:
    // `option` is added to the first stage's variant.
    KernelWorker(const Pipeline& pipeline, ByteView key, std::uint32_t option = 0)
        : stages_(pipeline.stages.begin(), pipeline.stages.end()), key_(key), item_(pipeline) {
        stages_.front().variant += option;
    }

    Status process(const Inputs& inputs, ByteSpan& output) override { return item_.run(stages_, key_, inputs, output); }

private:
    std::vector<Stage> stages_;
    ByteView key_;
    LoneItem item_;
};

inline Status run_alone(const Pipeline& pipeline, ByteView key, const Inputs& inputs, ByteSpan output) {
    return LoneItem(pipeline).run(pipeline.stages, key, inputs, output);
}

} // namespace clhsm::host
