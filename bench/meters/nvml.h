// NVIDIA's management library, for what OpenCL cannot say. It is loaded if it is there.
#pragma once

#include <dlfcn.h>

#include <optional>

namespace clhsm::bench {

class Nvml {
public:
    // Nothing unless the machine has just one GPU that NVML knows.
    static std::optional<Nvml> find() {
        Nvml nvml;
        unsigned count = 0;
        if (nvml.call("nvmlInit_v2") && nvml.call("nvmlDeviceGetCount_v2", &count) && count == 1 &&
            nvml.call("nvmlDeviceGetHandleByIndex_v2", 0U, &nvml.device_))
            return nvml;
        return std::nullopt;
    }

    bool read(const char* function, void* result) const { return call(function, device_, result); }

private:
    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const {
        void* const function = library_ != nullptr ? dlsym(library_, name) : nullptr;
        return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
    }

    void* library_ = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    void* device_ = nullptr;
};

} // namespace clhsm::bench
