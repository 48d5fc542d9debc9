#pragma once

#include "host/opencl/station.h"

namespace clhsm::host::cl {

// A device's stations. Each is set up when one more is first needed.
class Stations {
public:
    explicit Stations(std::function<std::unique_ptr<Station>()> make) : make_(std::move(make)) {}

    std::unique_ptr<Station> take();
    void give_back(std::unique_ptr<Station> station);

private:
    std::function<std::unique_ptr<Station>()> make_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Station>> idle_;
};

// Keeps up to `size` stations busy in turn until the job has nothing left, and then wipes whatever was secret.
void run_crew(Job& job, Stations& stations, std::size_t size, const Station::Route& route);

} // namespace clhsm::host::cl
