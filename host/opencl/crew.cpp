#include "host/opencl/crew.h"

#include <deque>

namespace clhsm::host::cl {
namespace {

using Crew = std::vector<std::unique_ptr<Station>>;

cl_int end_all(const Crew& crew) {
    cl_int result = CL_SUCCESS;
    for (const auto& station : crew) station->wipe();
    for (const auto& station : crew) result = std::min(result, station->end());
    return result;
}

} // namespace

std::unique_ptr<Station> Stations::take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
        lock.unlock();
        return make_();
    }
    std::unique_ptr<Station> station = std::move(idle_.back());
    idle_.pop_back();
    return station;
}

void Stations::give_back(std::unique_ptr<Station> station) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(station));
}

void run_crew(Job& job, Stations& stations, std::size_t size, const Station::Route& route) {
    Crew crew;
    const auto has_more = [&] { return job.access().supply.has_more(); };
    try {
        std::deque<Station*> busy;
        while (crew.size() < size && has_more()) {
            Station& station = *crew.emplace_back(stations.take());
            if (!station.submit(job, route)) break;
            busy.push_back(&station);
        }
        for (; !busy.empty(); busy.pop_front()) {
            busy.front()->collect(job);
            if (busy.front()->submit(job, route)) busy.push_back(busy.front());
        }
    } catch (...) {
        end_all(crew);
        throw;
    }
    check(end_all(crew), "wipe device memory");
    for (; !crew.empty(); crew.pop_back()) stations.give_back(std::move(crew.back()));
}

} // namespace clhsm::host::cl
