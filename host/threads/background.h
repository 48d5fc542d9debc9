// Work that goes on while no caller waits for it. The process must not take its libraries down under such work, and
// must not hang on it either.
#pragma once

#include "host/threads/clock.h"

#include <functional>
#include <thread>

namespace clhsm::host {

// The new thread blocks all signals, which belong to the host program's own threads.
std::thread start_thread(std::function<void()> work);

// While one lives, and for at most `patience`, it holds up `wait_for_background_work`.
class BackgroundWork {
public:
    explicit BackgroundWork(Seconds patience);
    BackgroundWork(const BackgroundWork&) = delete;
    BackgroundWork& operator=(const BackgroundWork&) = delete;
    ~BackgroundWork();

private:
    std::uint64_t number_;
};

// Runs `work` as BackgroundWork on a thread of its own, so it must own all that it uses. It must not throw.
void in_background(Seconds patience, std::function<void()> work);

// The same, but this waits and passes on what `work` throws. False if it is not done in time.
bool run_within(Seconds patience, std::function<void()> work);

// Returns when there is no BackgroundWork left, or after half a minute.
void wait_for_background_work();

// Arranges for `end_background` to run as early as possible in an exit, and in OpenSSL's clean-up.
void watch_for_exit();
void end_background();
// Once true, nothing optional should be started.
bool is_ending();

} // namespace clhsm::host
