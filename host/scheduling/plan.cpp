#include "host/scheduling/plan.h"

#include "host/core/batch.h"
#include "host/core/supply.h"

#include <map>

namespace clhsm::host {
namespace {

// A partner that adds less than this is not worth its cores, nor the risk that it finishes last.
constexpr double least_gain = 0.05;
// Busy cores hold up the threads that feed a device. Beside an H200, a host of a twentieth of its speed cost up to a
// third.
constexpr double least_gain_of_host = 0.15;
constexpr std::size_t slices = 64;

struct Partner {
    Part part;
    double per_second = 0;
    Seconds next_finish{}; // if it got one more slice
};

// With fewer threads the host takes as long as it would for more items.
Seconds finish_of(std::span<const Offer> offers, const Part& part, const HostCosts& host) {
    const Offer& offer = offers[part.offer];
    return offer.delay +
           offer.time_for(offer.processor == host_processor ? part.count * host.threads / part.threads : part.count);
}

// Each batch on a device has a thread that feeds it and one that waits, and neither should have to queue for a core.
std::size_t free_threads(const HostCosts& host) {
    return host.threads - std::min(host.threads - 1, 2 * host.batches_on_devices);
}

// The best offer of each processor, and none that would add too little.
std::vector<Partner> partners_among(std::span<const Offer> offers, std::size_t count, const HostCosts& host) {
    std::map<std::size_t, std::size_t> best;
    for (std::size_t index = 0; index < offers.size(); index++) {
        std::size_t& known = best.try_emplace(offers[index].processor, index).first->second;
        if (offers[index].time_for(count) < offers[known].time_for(count)) known = index;
    }

    std::vector<Partner> partners;
    double of_devices = 0;
    for (const auto& [processor, index] : best) {
        partners.push_back({{index, 0, free_threads(host)}, 1 / offers[index].item_time().count()});
        if (processor != host_processor) of_devices += partners.back().per_second;
    }
    double fastest = 0;
    for (Partner& partner : partners) {
        if (offers[partner.part.offer].processor == host_processor) {
            const auto feeding = static_cast<std::size_t>(of_devices * host.feeding.count());
            partner.part.threads -= std::min(partner.part.threads, std::max(feeding, host.feeders));
            partner.per_second *= static_cast<double>(partner.part.threads) / static_cast<double>(host.threads);
        }
        fastest = std::max(fastest, partner.per_second);
    }
    std::erase_if(partners, [&](const Partner& partner) {
        const bool is_host = offers[partner.part.offer].processor == host_processor;
        return partner.per_second < (is_host ? least_gain_of_host : least_gain) * fastest;
    });
    return partners;
}

} // namespace

Seconds Offer::item_time() const {
    constexpr std::size_t many = std::size_t{1} << 20;
    return time_for(many) / many;
}

std::vector<Part> divide(std::span<const Offer> offers, std::size_t count, const HostCosts& host) {
    Part alone{0, count, free_threads(host)};
    Seconds alone_finish = Seconds::max();
    bool is_one_processor = true;
    for (std::size_t index = 0; index < offers.size(); index++) {
        is_one_processor = is_one_processor && offers[index].processor == offers.front().processor;
        const Seconds finish = finish_of(offers, {index, count, alone.threads}, host);
        if (finish >= alone_finish) continue;
        alone.offer = index;
        alone_finish = finish;
    }
    // Sharing out saves nothing of a time that is mostly latency.
    if (is_one_processor || alone_finish < 2 * offers[alone.offer].time_for(1)) return {alone};

    // Each slice goes to whichever would then be done first.
    std::vector<Partner> partners = partners_among(offers, count, host);
    const std::size_t slice = divide_up(count, slices);
    const auto look_ahead = [&](Partner& partner) {
        partner.next_finish =
            finish_of(offers, {partner.part.offer, partner.part.count + slice, partner.part.threads}, host);
    };
    if (partners.size() < 2) return {alone};
    std::for_each(partners.begin(), partners.end(), look_ahead);
    Seconds finish(0);
    for (std::size_t left = count; left != 0; left -= std::min(slice, left)) {
        Partner& first = *std::min_element(partners.begin(), partners.end(), [](const Partner& a, const Partner& b) {
            return a.next_finish < b.next_finish;
        });
        first.part.count += std::min(slice, left);
        finish = std::max(finish, first.next_finish);
        look_ahead(first);
    }

    std::vector<Part> parts;
    for (const Partner& partner : partners) {
        if (partner.part.count != 0) parts.push_back(partner.part);
    }
    return parts.size() > 1 && finish * (1 + least_gain) < alone_finish ? parts : std::vector{alone};
}

std::size_t items_within(std::span<const Offer> offers, Seconds time) {
    double most = 1;
    for (const Offer& offer : offers) most = std::max(most, std::max(time, 2 * offer.time_for(1)) / offer.item_time());
    return static_cast<std::size_t>(std::min<double>(most, max_batch_items));
}

} // namespace clhsm::host
