// What emulate.py calls.
#include "host/backends/opencl_backend.h"
#include "host/operations/catalogue.h"
#include "tests/amd/emulator.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

using namespace clhsm::host;

// Null past the last.
EXPORTED const char* pipeline_name(std::size_t index) {
    static std::string name;
    return index < all_pipelines().size() ? (name = all_pipelines()[index]->name).c_str() : nullptr;
}

// Runs the self-test that a GPU must pass before it gets work.
EXPORTED const char* find_fault(std::size_t index, bool in_doubles, Launch launch) {
    emulated_launch = launch;
    cl::Device device;
    device.has_doubles = true;
    device.compute_units = 16;
    const Tuning tuning{.form = in_doubles ? FieldForm::f64 : FieldForm::i32, .chunk = 1024, .threads = 1};
    const auto backend = OpenClBackend::create(device, {.tuning = tuning, .limits = {.device_timeout = Seconds(60)}});
    static std::string fault;
    return (fault = backend->find_fault(*all_pipelines().at(index))).c_str();
}

// The emulator compiles each instruction to a function of some of a wave's memories.
struct Step {
    void (*function)(void*, void*, void*, void*, void*, void*);
    std::array<std::uint8_t, 6> memories;
    bool is_barrier;
};

// The emulator's own loop is in Python, and takes a hundred times as long. This one has a step for each word of the
// code. It stops past the code, at a step that is not compiled yet, or after a barrier, when it returns true.
EXPORTED bool run_wave(const Step* steps, std::uint64_t start, std::uint64_t size, void* const* memories,
                       const std::uint64_t* counter) {
    while (*counter - start < size) {
        const auto& [function, used, is_barrier] = steps[(*counter - start) / 4];
        if (function == nullptr) break;
        function(memories[used[0]], memories[used[1]], memories[used[2]], memories[used[3]], memories[used[4]],
                 memories[used[5]]);
        if (is_barrier) return true;
    }
    return false;
}
