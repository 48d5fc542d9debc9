#include "host/scheduling/speed_record.h"

#include "host/core/example_batch.h"
#include "host/error.h"

#include <utility>

namespace clhsm::host {
namespace {

constexpr Seconds between_saves(60);

} // namespace

void time_batches(Backend& backend, const Pipeline& pipeline, std::size_t most, Seconds longest,
                  const std::function<void(std::size_t, Seconds)>& note) {
    const KnownAnswers answers = pipeline.known_answers();
    // More would take much memory, and show nothing new.
    most = std::min(most, std::size_t{200000000} / std::max<std::size_t>(pipeline.usual_item_size(), 1));
    for (std::size_t count = 1;; count = std::min(most, count * (count < 4096 ? 8 : 4))) {
        ExampleBatch examples(*answers.operation, answers.examples, count);
        Seconds best = Seconds::max();
        // The first run at a size may have to set up queues.
        for (int run = 0; run < 4 && (run < 2 || best < longest); run++) {
            examples.reset();
            const Clock::time_point start = Clock::now();
            backend.run_untested(examples.batch());
            best = std::min<Seconds>(best, Clock::now() - start);
            if (const std::string fault = examples.first_fault(); !fault.empty()) throw WrongAnswer(fault);
        }
        note(weighed(count, answers.operation->weight(examples.batch())), best);
        if (count >= most || best >= longest) return;
    }
}

std::string SpeedRecord::entry_for(const Pipeline& pipeline) const {
    std::string entry = "speed on good items\n" + identity_ + '\n' + std::string(pipeline.name) + '\n';
    // The estimate stands for its formula, which the saved corrections apply to.
    entry += std::to_string(estimate_(pipeline, max_batch_items).count() * 1e6);
    for (const Stage& stage : pipeline.stages) entry += stage.kernel->source;
    return entry;
}

Corrections& SpeedRecord::of(const Pipeline& pipeline) {
    const auto [place, is_new] = corrections_.try_emplace(&pipeline);
    if (is_new) {
        place->second.restore(cache_.load(entry_for(pipeline)).value_or(Bytes()), Clock::now());
        saved_[&pipeline] = place->second.encoded();
    }
    return place->second;
}

Seconds SpeedRecord::expected(const Pipeline& pipeline, std::size_t count, Clock::time_point now) {
    const std::lock_guard lock(mutex_);
    const Seconds estimate = estimate_(pipeline, count);
    return estimate * of(pipeline).believed(count, estimate, now);
}

Seconds SpeedRecord::at_best(const Pipeline& pipeline, std::size_t count) {
    const std::lock_guard lock(mutex_);
    return estimate_(pipeline, count) * of(pipeline).measured(count);
}

std::optional<SpeedRecord::Summary> SpeedRecord::summary(const Pipeline& pipeline) {
    constexpr std::size_t many = std::size_t{1} << 20;
    const Seconds latency = at_best(pipeline, 1);
    if (latency == Seconds(0)) return std::nullopt;
    return Summary{latency, many / at_best(pipeline, many).count()};
}

void SpeedRecord::observe(const Pipeline& pipeline, std::size_t count, Seconds taken, bool was_alone) {
    if (count == 0 || taken <= Seconds(0)) return;
    const Clock::time_point now = Clock::now();
    std::unique_lock lock(mutex_);
    of(pipeline).observe(count, estimate_(pipeline, count), taken, now, was_alone);
    if (now - saved_at_ < between_saves) return;
    saved_at_ = now;
    lock.unlock();
    save();
}

void SpeedRecord::calibrate(Backend& backend, const Pipeline& pipeline, std::size_t most, Seconds longest) {
    time_batches(backend, pipeline, most, longest, [&](std::size_t count, Seconds best) {
        const std::lock_guard lock(mutex_);
        of(pipeline).calibrate(count, best / estimate_(pipeline, count), Clock::now());
    });
}

void SpeedRecord::save() {
    std::vector<std::pair<const Pipeline*, Bytes>> changed;
    {
        const std::lock_guard lock(mutex_);
        for (const auto& [pipeline, known] : corrections_) {
            const Bytes now = known.encoded();
            if (std::exchange(saved_[pipeline], now) != now) changed.emplace_back(pipeline, now);
        }
    }
    for (const auto& [pipeline, bytes] : changed) cache_.store(entry_for(*pipeline), bytes);
}

} // namespace clhsm::host
