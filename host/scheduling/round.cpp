#include "host/scheduling/round.h"

#include "host/core/tally.h"
#include "host/error.h"
#include "host/scheduling/split.h"

namespace clhsm::host {
namespace {

// One back end's part of the round.
struct Shift {
    Shift(const Lineup& lineup, const Part& given, Split& split, Clock::time_point now)
        : player(lineup.players[given.offer]),
          part(given),
          expected(lineup.offers[given.offer].time_for(at_full_strength(given.count))),
          share(split.add({given.count, lineup.offers[given.offer].time_for(1),
                           expected / static_cast<double>(given.count), player.host != nullptr ? given.threads : 1})),
          turn(player.occupancy,
               std::min(expected, lineup.offers[given.offer].item_time() * static_cast<double>(given.count)), now) {}

    void end(const Pipeline& pipeline, double weight, Clock::time_point when) {
        const Seconds taken = turn.end(when);
        player.record.observe(pipeline, weighed(at_full_strength(share.claimed()), weight), taken,
                              turn.was_alone() && at_full_strength(part.count) == part.count);
    }

    // The items that the host would do in the same time with all of its threads.
    std::size_t at_full_strength(std::size_t count) const {
        return player.host != nullptr ? count * player.host->threads() / part.threads : count;
    }

    const Lineup::Player& player;
    Part part;
    Seconds expected;
    Split::Share& share;
    Occupancy::Turn turn;
    cl::JobHandle job;
};

// A CPU runtime competes for its cores with all else on the host.
Seconds patience_for(const Shift& shift, const Limits& limits) {
    return (shift.player.keeper->device().is_cpu ? limits.start_timeout() : limits.device_timeout) + 2 * shift.expected;
}

// What a lying device passed off as a result must not stay behind if the item turns out to be bad. The lie may have
// been caught in another batch, so this goes for every failure.
void erase_results(const Batch& batch, Range range) {
    AdmittedItem item;
    for (std::size_t index = range.begin; index < range.end; index++) {
        if (batch.statuses[index] == batch.codes[static_cast<std::size_t>(Status::ok)] &&
            admit_item(batch, batch.operation->input_count(), index, item))
            wipe(item.output.data(), item.output.size());
    }
}

} // namespace

void Lineup::add(const Player& player, const Pipeline& pipeline, Clock::time_point now) {
    players.push_back(player);
    offers.push_back({[&record = player.record, &pipeline, each = weight, now](std::size_t count) {
                          return record.expected(pipeline, weighed(count, each), now);
                      },
                      player.occupancy.delay(now),
                      player.keeper != nullptr ? player.keeper->device().processor : host_processor});
}

bool run_round(const Batch& batch, std::size_t begin, const Lineup& lineup, std::span<const Part> parts,
               const Limits& limits) {
    const Pipeline& pipeline = *batch.operation->pipeline();
    const Clock::time_point now = Clock::now();
    Split split(begin);
    std::deque<Shift> shifts;
    Range range{begin, begin};
    for (const Part& part : parts) {
        shifts.emplace_back(lineup, part, split, now);
        range.end += part.count;
    }

    bool is_sound = true;
    bool has_doubtful_results = false;
    const auto on_device = [&](Shift& shift, const auto& step) {
        try {
            step();
        } catch (const DeviceError& error) {
            shift.player.keeper->set_aside(*shift.player.device, error.what());
            if (shift.job) shift.job->withdraw();
            // Work in place cannot be done again, so what has passed its checks stands unless the device has lied.
            has_doubtful_results |= shift.job && shift.job->has_delivered() &&
                                    (!batch.is_resumable || shift.player.device->vitals().has_lied);
            is_sound = false;
        }
    };
    for (Shift& shift : shifts) {
        if (!shift.player.device) continue;
        on_device(shift, [&] {
            shift.job =
                shift.player.device->start(batch, shift.share, {patience_for(shift, limits), shift.turn.start()});
        });
    }
    for (Shift& shift : shifts) {
        if (shift.player.host == nullptr || !is_sound) continue;
        shift.player.host->run_supply(batch, shift.share, shift.part.threads);
        shift.end(pipeline, lineup.weight, Clock::now());
    }
    for (Shift& shift : shifts) {
        if (shift.job) on_device(shift, [&] { shift.end(pipeline, lineup.weight, shift.job->wait()); });
    }
    if (!is_sound && batch.tally != nullptr) batch.tally->spoil();
    if (has_doubtful_results && batch.is_resumable)
        throw WrongAnswer("a device gave a wrong result after its earlier ones had overwritten their input");
    if (has_doubtful_results) erase_results(batch, range);
    return is_sound;
}

} // namespace clhsm::host
