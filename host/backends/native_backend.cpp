#include "host/backends/native_backend.h"

#include "host/backends/tabled_verifying.h"
#include "host/core/chunk.h"
#include "host/crypto/library.h"
#include "host/error.h"
#include "support/handles.h"

#include <cfenv>

namespace clhsm::host {
namespace {

// The scratch of this many items stays in a core's second-level cache, and they share one inversion.
constexpr std::size_t usual_chunk_items = 512;
// And the tiles of this many.
constexpr std::size_t bulky_chunk_items = 32;

NativeBuild choose_build(const Tuning& tuning) {
    for (const NativeBuild& build : runnable_native_builds()) {
        const FieldForm form = build.target.form;
        if (tuning.form.value_or(form) == form && (tuning.lanes == 0 || tuning.lanes == build.lanes)) return build;
    }
    throw DeviceError("this processor has no native kernels with the field and lanes that CLHSM_TUNING asks for");
}

} // namespace

NativeBackend::NativeBackend(const Tuning& tuning, ThreadPool& pool, std::size_t key_tables)
    : HostBackend(tuning.threads != 0 ? tuning.threads : usable_cores()),
      pool_(pool),
      chunk_items_(tuning.chunk != 0 ? tuning.chunk : usual_chunk_items),
      build_(choose_build(tuning)),
      packets_({build_.target.instructions}, pool) {
    runners_ = {this, &packets_};
    if (key_tables != 0) key_tables_.emplace(key_tables);
}

std::string NativeBackend::name() const { return host_kernels_name(build_.target.instructions); }

std::string NativeBackend::configuration() { return Tuning{build_.target.form, build_.lanes}.text(); }

std::size_t NativeBackend::lanes_for(const Pipeline& pipeline) const {
    return pipeline.stages.front().kernel->build_for(build_.target).lanes;
}

Seconds NativeBackend::estimate(const Pipeline& pipeline, std::size_t count) const {
    constexpr Seconds setting_up(10e-6);
    const bool is_wide = build_.target.instructions != InstructionSet::baseline;
    const Seconds group = pipeline.costs.openssl_time * std::max(pipeline.costs.group_in_items, is_wide ? 0.0 : 6.0);
    const std::size_t groups = divide_up(count, lanes_for(pipeline));
    const std::size_t in_turn = divide_up(groups, threads());
    return (in_turn < groups ? waking_helpers : setting_up) + group * static_cast<double>(in_turn);
}

void NativeBackend::run_items(const Batch& batch, Supply& supply, std::size_t threads) {
    // Each thread gets the same number of equal chunks, so that they end together.
    const Pipeline& pipeline = *batch.operation->pipeline();
    const std::size_t lanes = lanes_for(pipeline);
    const std::size_t most = pipeline.is_bulky() ? std::min(chunk_items_, bulky_chunk_items) : chunk_items_;
    const std::size_t even_share = divide_up(supply.expected(), threads);
    const std::size_t even_chunk = divide_up(even_share, divide_up(even_share, most));
    const std::size_t chunk_items = std::min(most, round_up(even_chunk, lanes));
    pool_.run(std::min(threads, divide_up(supply.expected(), chunk_items)), [&] {
        if (!key_tables_ || pipeline.with_key_table == nullptr) return run_share(batch, chunk_items, supply);
        run_share_with_tables(batch, chunk_items, supply, *key_tables_);
    });
}

void NativeBackend::run_share_with_tables(const Batch& batch, std::size_t chunk_items, Supply& supply,
                                          KeyTables& tables) {
    const auto run_here = [&](const Batch& part, std::size_t layout_items) {
        // Most programs never get a table, so these kernels are tested when they are first needed.
        if (part.operation != batch.operation) require_fit(*part.operation->pipeline());
        WholeSupply all(part.count);
        run_share(part, layout_items, all);
    };
    const ErrorQueueScope errors;
    for (Range range; supply.claim(chunk_items, range);) verify_with_tables(batch, range, tables, run_here);
}

void NativeBackend::run_share(const Batch& batch, std::size_t chunk_items, Supply& supply) const {
    const Pipeline& pipeline = *batch.operation->pipeline();
    const std::uint32_t* table = pipeline.table != nullptr ? pipeline.table().data() : nullptr;
    const ChunkLayout layout(chunk_items, pipeline);
    const Handle<std::uint8_t, std::free> memory(
        static_cast<std::uint8_t*>(std::aligned_alloc(64, layout.block_size + layout.scratch_size)));
    if (!memory) throw std::bad_alloc();
    std::uint8_t* scratch = memory.get() + layout.block_size;
    Chunk::Destinations destinations;
    Chunk chunk(batch, layout, memory.get(), destinations);

    // The doubles need rounding to nearest and no traps, whatever the host program has set.
    std::fenv_t host_environment;
    std::fegetenv(&host_environment);
    std::fesetenv(FE_DFL_ENV);
    const ScopeExit leave_no_trace([&] {
        std::fesetenv(&host_environment);
        if (!chunk.has_secret()) return;
        wipe(scratch, layout.scratch_size);
        wipe_stack();
    });

    while (chunk.fill(supply, chunk_items)) {
        for (std::size_t column = 0; column < chunk.columns(); column++) chunk.stage(column);
        run_native_stages(pipeline.stages, build_.target,
                          {chunk.part<std::uint32_t>(layout.places), chunk.part(layout.input),
                           chunk.part<std::uint32_t>(layout.verdicts), chunk.part(layout.output), scratch,
                           chunk.part<std::uint32_t>(layout.key), table, chunk.count(), chunk.columns()});
        chunk.deliver();
    }
}

} // namespace clhsm::host
