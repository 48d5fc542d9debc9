#pragma once

#include "host/core/kernel.h"
#include "host/threads/clock.h"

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
    // For the host's kernels alone. It is never tuned or saved, and zero means none.
    std::size_t key_tables = 4096;
    bool uses_ipsec_mb = true; // nor is this

    // Reads "field=integer,lanes=4". Throws std::invalid_argument.
    static Tuning parse(std::string_view text);
    // What `parse` reads.
    std::string text() const;
    // This, with its gaps filled from `other`.
    Tuning or_else(Tuning other) const;
};

// What an operator allows. docs/reference/scheduling.md explains each.
struct EngineLimits {
    std::size_t cpu_threads = 1024;
    double gpu_share = 1;
    std::optional<Seconds> latency_budget{};
    std::size_t queue_items = std::size_t{1} << 22;
    Seconds device_timeout{2};
    Seconds retry_after{10};

    Seconds start_timeout() const { return 30 * device_timeout; }
    Seconds build_timeout() const { return 150 * device_timeout; }
};

// CLHSM_CACHE, or its default.
std::filesystem::path default_cache_directory();

// Writes a line to standard error if CLHSM_LOG is set.
void log_if_enabled(std::string_view message) noexcept;
// The same, unless CLHSM_LOG is 0. It is for what no caller is told, such as a device's fault.
void log_warning(std::string_view message) noexcept;
// For a server, which must never wait for standard error.
void redirect_log(void (*sink)(std::string_view) noexcept);

// `clhsm devices` lists openssl and native first.
constexpr std::size_t first_opencl_index = 2;

struct Settings {
    std::string device = "auto"; // or a back end's name, or an index
    Tuning tuning{};
    EngineLimits limits{};
    std::filesystem::path cache{};                           // for built programs and measurements; empty for none
    std::function<void(std::string_view)> log = log_warning; // any thread may call it
    // Without threads, batches run on the caller's alone, and OpenCL, whose drivers start their own, is not used.
    bool may_start_threads = true;

    bool forces_openssl() const { return device == "openssl" || device == "0"; }
    bool forces_native() const { return device == "native" || device == "1"; }
    // That compute for one batch.
    std::size_t host_threads() const;

    // From CLHSM_DEVICE, CLHSM_TUNING and CLHSM_CACHE.
    static Settings from_environment();
};

} // namespace clhsm::host
