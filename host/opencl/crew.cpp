#include "host/opencl/crew.h"

namespace clhsm::host::cl {

Station& Crew::station(std::size_t index) {
    std::unique_ptr<Station>& station = stations_.at(index);
    if (!station) station = make_station_();
    return *station;
}

void Crew::run(const Batch& batch, const Shape& shape, Ranges& ranges, const Station::PinnedTest& is_pinned) {
    try {
        std::deque<Station*> busy;
        for (std::size_t index = 0; index < stations_.size() && ranges.has_more(); index++) {
            station(index).begin(batch);
            if (station(index).submit(ranges, shape, is_pinned)) busy.push_back(&station(index));
        }
        for (; !busy.empty(); busy.pop_front()) {
            busy.front()->collect();
            if (busy.front()->submit(ranges, shape, is_pinned)) busy.push_back(busy.front());
        }
    } catch (...) {
        end();
        throw;
    }
    check(end(), "wipe device memory");
}

cl_int Crew::end() {
    cl_int result = CL_SUCCESS;
    for (const auto& station : stations_) {
        if (station) station->wipe();
    }
    for (const auto& station : stations_) {
        if (station) result = std::min(result, station->end());
    }
    return result;
}

} // namespace clhsm::host::cl
