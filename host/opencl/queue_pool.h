// Several stations of one kind, Station or PacketStation, in one feeder's hands.
#pragma once

#include "host/opencl/chunk_queue.h"

#include <deque>

namespace clhsm::host::cl {

// A device's stations. Each is set up when one more is first needed.
template <class Kind>
class Stations {
public:
    explicit Stations(std::function<std::unique_ptr<Kind>()> make) : make_(std::move(make)) {}

    std::unique_ptr<Kind> take() {
        std::unique_lock lock(mutex_);
        if (idle_.empty()) {
            lock.unlock();
            return make_();
        }
        std::unique_ptr<Kind> station = std::move(idle_.back());
        idle_.pop_back();
        return station;
    }

    void give_back(std::unique_ptr<Kind> station) {
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(station));
    }

private:
    std::function<std::unique_ptr<Kind>()> make_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Kind>> idle_;
};

// Keeps up to `size` stations busy in turn until the job has nothing left, and then wipes whatever was secret.
template <class Kind>
void run_crew(Job& job, Stations<Kind>& stations, std::size_t size, const Station::Route& route) {
    std::vector<std::unique_ptr<Kind>> crew;
    const auto has_more = [&] { return job.access().supply.has_more(); };
    const auto end_all = [&] {
        cl_int result = CL_SUCCESS;
        for (const auto& station : crew) station->wipe();
        for (const auto& station : crew) result = std::min(result, station->end());
        return result;
    };
    try {
        std::deque<Kind*> busy;
        while (crew.size() < size && has_more()) {
            Kind& station = *crew.emplace_back(stations.take());
            if (!station.submit(job, route)) break;
            busy.push_back(&station);
        }
        for (; !busy.empty(); busy.pop_front()) {
            busy.front()->collect(job);
            if (busy.front()->submit(job, route)) busy.push_back(busy.front());
        }
    } catch (...) {
        end_all();
        throw;
    }
    check(end_all(), "wipe device memory");
    for (; !crew.empty(); crew.pop_back()) stations.give_back(std::move(crew.back()));
}

} // namespace clhsm::host::cl
