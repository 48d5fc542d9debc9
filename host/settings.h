#pragma once

#include "host/kernel.h"

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace clhsm::host {

// Overrides for what a back end would choose. Zero leaves the choice to it.
struct Tuning {
    std::optional<FieldForm> form{};
    std::size_t lanes = 0;
    std::size_t group = 0;   // work-items in a work-group
    std::size_t chunk = 0;   // items that go to the device at once
    std::size_t threads = 0; // host threads that share a batch
    std::size_t queues = 0;  // chunks that each of them keeps under way on an OpenCL device

    // Reads "field=integer,lanes=4". Throws std::invalid_argument.
    static Tuning parse(std::string_view text);
};

// CLHSM_CACHE, or its default.
std::filesystem::path default_cache_directory();

// Writes a line to standard error if CLHSM_LOG is set.
void log_if_enabled(std::string_view message) noexcept;

struct Settings {
    std::string device = "auto"; // or a back end's name, or an index
    Tuning tuning{};
    std::filesystem::path cache{}; // for built programs; empty for none
    std::function<void(std::string_view)> log = log_if_enabled;
    // Without threads, batches run on the caller's alone, and OpenCL, whose drivers start their own, is not used.
    bool may_start_threads = true;

    // From CLHSM_DEVICE, CLHSM_TUNING and CLHSM_CACHE.
    static Settings from_environment();
};

} // namespace clhsm::host
