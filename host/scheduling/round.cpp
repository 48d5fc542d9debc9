#include "host/scheduling/round.h"

#include "host/core/tally.h"
#include "host/error.h"
#include "host/scheduling/split.h"

namespace clhsm::host {
namespace {

// One back end's part of the round.
struct RunningPart {
    RunningPart(const BackendChoices& choices, const Part& given, Split& split, Clock::time_point now)
        : choice(choices.backends[given.offer]),
          part(given),
          expected(choices.offers[given.offer].time_for(at_full_strength(given.count))),
          share(split.add({given.count, choices.offers[given.offer].time_for(1),
                           expected / static_cast<double>(given.count), choice.host != nullptr ? given.threads : 1})),
          turn(choice.occupancy,
               std::min(expected, choices.offers[given.offer].item_time() * static_cast<double>(given.count)), now) {}

    void end(Clock::time_point when) { taken = turn.end(when); }

    void note_speed(const Pipeline& pipeline, double weight) const {
        choice.record.observe(pipeline, weighed(at_full_strength(share.claimed()), weight), taken,
                              turn.was_alone() && at_full_strength(part.count) == part.count);
    }

    // The items that the host would do in the same time with all of its threads.
    std::size_t at_full_strength(std::size_t count) const {
        return choice.host != nullptr ? count * choice.host->threads() / part.threads : count;
    }

    const BackendChoices::Choice& choice;
    Part part;
    Seconds expected;
    Split::Share& share;
    Occupancy::Turn turn;
    cl::JobHandle job;
    Seconds taken{};
};

// A CPU runtime competes for its cores with all else on the host.
Seconds patience_for(const RunningPart& running, const EngineLimits& limits) {
    return (running.choice.supervisor->device().is_cpu ? limits.start_timeout() : limits.device_timeout) +
           2 * running.expected;
}

// A malformed item is refused in no time. A back end that was timed on those would look fast for good, and get batches
// that another does ten times sooner. This looks at a sample.
bool is_mostly_good(const Batch& batch, Range range) {
    const std::size_t sample = std::min<std::size_t>(range.size(), 32);
    std::size_t good = 0;
    for (std::size_t turn = 0; turn < sample; turn++) {
        const std::uint32_t status = batch.statuses[range.begin + turn * range.size() / sample];
        good += status == batch.codes[static_cast<std::size_t>(Status::ok)] ? 1U : 0U;
    }
    return 4 * good >= 3 * sample;
}

// What a lying device passed off as a result must not stay behind if the item turns out to be bad. The lie may have
// been caught in another batch, so this goes for every failure.
void erase_results(const Batch& batch, Range range) {
    AdmittedItem item;
    for (std::size_t index = range.begin; index < range.end; index++) {
        if (batch.statuses[index] == batch.codes[static_cast<std::size_t>(Status::ok)] &&
            admit_item(batch, batch.operation->columns().size(), index, item))
            wipe(item.output.data(), item.output.size());
    }
}

} // namespace

void BackendChoices::add(const Choice& choice, const Pipeline& pipeline, Clock::time_point now) {
    backends.push_back(choice);
    offers.push_back({[&record = choice.record, &pipeline, each = weight, now](std::size_t count) {
                          return record.expected(pipeline, weighed(count, each), now);
                      },
                      choice.occupancy.delay(now),
                      choice.supervisor != nullptr ? choice.supervisor->device().processor : host_processor});
}

bool run_round(const Batch& batch, std::size_t begin, const BackendChoices& choices, std::span<const Part> parts,
               const EngineLimits& limits) {
    const Pipeline& pipeline = *batch.operation->pipeline();
    const Clock::time_point now = Clock::now();
    Split split(begin);
    std::deque<RunningPart> all_running;
    Range range{begin, begin};
    for (const Part& part : parts) {
        all_running.emplace_back(choices, part, split, now);
        range.end += part.count;
    }

    bool is_sound = true;
    bool has_doubtful_results = false;
    const auto on_device = [&](RunningPart& running, const auto& step) {
        try {
            step();
        } catch (const DeviceError& error) {
            running.choice.supervisor->set_aside(*running.choice.device, error.what());
            if (running.job) running.job->withdraw();
            // Work in place cannot be done again, so what has passed its checks stands unless the device has lied.
            has_doubtful_results |= running.job && running.job->has_delivered() &&
                                    (!batch.is_resumable || running.choice.device->health().has_lied);
            is_sound = false;
        }
    };
    for (RunningPart& running : all_running) {
        if (!running.choice.device) continue;
        on_device(running, [&] {
            running.job = running.choice.device->start(batch, running.share,
                                                       {patience_for(running, limits), running.turn.start()});
        });
    }
    for (RunningPart& running : all_running) {
        if (running.choice.host == nullptr || !is_sound) continue;
        running.choice.host->run_supply(batch, running.share, running.part.threads);
        running.end(Clock::now());
    }
    for (RunningPart& running : all_running) {
        if (running.job) on_device(running, [&] { running.end(running.job->wait()); });
    }
    if (is_sound && is_mostly_good(batch, range)) {
        for (const RunningPart& running : all_running) running.note_speed(pipeline, choices.weight);
    }
    if (!is_sound && batch.tally != nullptr) batch.tally->spoil();
    if (has_doubtful_results && batch.is_resumable)
        throw WrongAnswer("a device gave a wrong result after its earlier ones had overwritten their input");
    if (has_doubtful_results) erase_results(batch, range);
    return is_sound;
}

} // namespace clhsm::host
