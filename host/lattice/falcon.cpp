#include "host/lattice/falcon.h"

#include "host/kernels/lattice.h"
#include "host/lattice/falcon_examples.h"
#include "host/lattice/lone_item.h"

namespace clhsm::host {
namespace {

// A coefficient takes at least nine bits.
constexpr std::size_t shortest_signature = 1 + CLHSM_FALCON_NONCE_SIZE + 9 * CLHSM_FALCON_N / 8;

constexpr std::array<Stage, 1> falcon_stages{{{&kernels::falcon_verify}}};
constexpr std::array<Column, 2> falcon_columns{{{.usual_size = CLHSM_FALCON_PADDED_SIZE}, {.usual_size = 256}}};

} // namespace

constexpr Pipeline falcon_pipeline{.name = "falcon512-verify",
                                   .stages = falcon_stages,
                                   .columns = falcon_columns,
                                   .usual_output_size = 0,
                                   .key_size = sizeof(FalconFactors),
                                   .public_key_size = Pipeline::whole_key,
                                   .tile_rows = CLHSM_FALCON_ROWS,
                                   .table = falcon_factors,
                                   .worker_runs_kernels = true,
                                   .costs = {.openssl_time = Seconds(18e-6), .packing_time = Seconds(500e-9)},
                                   .known = falcon_known_answers,
                                   .fresh = fresh_falcon_examples};

Admission FalconVerify::admit(const Inputs& inputs) const {
    if (inputs[1].size() > longest_message()) return {Status::bad_length};
    const std::size_t size = inputs[0].size();
    return {size >= shortest_signature && size <= falcon_512.result_size ? Status::ok : Status::bad_signature_length};
}

std::shared_ptr<Worker> FalconVerify::worker() const {
    return std::make_shared<KernelWorker>(falcon_pipeline, key_->expanded());
}

} // namespace clhsm::host
