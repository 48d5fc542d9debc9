#include "host/opencl/spot_check.h"

#include "host/crypto/library.h"
#include "host/error.h"

namespace clhsm::host {

SpotCheck::SpotCheck(const Operation& operation, Chunk& chunk)
    : operation_(operation),
      chunk_(chunk),
      position_(random_below(chunk.count())),
      has_decoy_(chunk.add_decoy(position_)) {}

void SpotCheck::prepare() { expected_ = on_host(position_); }

void SpotCheck::verify() const {
    compare(position_, expected_);
    // A sender can arrange for the damaged copy to be good, so its acceptance is no proof of a fault.
    const std::size_t last = chunk_.count() - 1;
    if (has_decoy_ && chunk_.status_at(last) == Status::ok) compare(last, on_host(last));
}

std::optional<SpotCheck::Result> SpotCheck::on_host(std::size_t position) const {
    const ErrorQueueScope errors;
    const std::shared_ptr<Worker> worker = operation_.worker();
    if (!worker) return std::nullopt;
    Result result{Status::ok, Secret(chunk_.output_at(position).size())};
    ByteSpan room = result.output;
    result.status = worker->process(chunk_.inputs_at(position), room);
    return result;
}

void SpotCheck::compare(std::size_t position, const std::optional<Result>& expected) const {
    if (!expected) return;
    const Status status = chunk_.status_at(position);
    if (status != expected->status) throw WrongAnswer("its verdict on an item differs from the host's");
    if (status == Status::ok && !same_secrets(chunk_.output_at(position), expected->output))
        throw WrongAnswer("its result for an item differs from the host's");
}

} // namespace clhsm::host
