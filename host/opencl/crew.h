#pragma once

#include "host/opencl/station.h"

namespace clhsm::host::cl {

// The stations that one thread keeps busy in turn. Each is set up when a batch is first large enough to need it.
class Crew {
public:
    Crew(std::size_t size, std::function<std::unique_ptr<Station>()> make_station)
        : stations_(size), make_station_(std::move(make_station)) {}

    // Works through ranges of the batch, and then wipes whatever was secret.
    void run(const Batch& batch, const Shape& shape, Ranges& ranges, const Station::PinnedTest& is_pinned);

    Station& station(std::size_t index);

private:
    cl_int end();

    std::vector<std::unique_ptr<Station>> stations_;
    std::function<std::unique_ptr<Station>()> make_station_;
};

} // namespace clhsm::host::cl
