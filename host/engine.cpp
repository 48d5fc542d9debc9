#include "host/engine.h"

#include "host/backends/native_backend.h"
#include "host/backends/opencl_backend.h"
#include "host/backends/openssl_backend.h"
#include "host/error.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

// A GPU takes about a millisecond for any small batch. In that time each core does about this many items.
constexpr std::size_t gpu_threshold_per_core = 128;
// And starting one takes a second, which a process that only sees small batches should never spend.
constexpr std::size_t gpu_threshold = 1024;
// A core does at least this many symmetric items in the time of one on a curve.
constexpr std::size_t symmetric_speedup = 16;

// With a device forced, the tuning is for that device, and may name lanes that the host kernels lack.
Tuning native_tuning(const Settings& settings) {
    const bool is_for_native = settings.device == "auto" || settings.device == "native" || settings.device == "1";
    return is_for_native ? settings.tuning : Tuning{.threads = settings.tuning.threads};
}

Settings within_limits(Settings settings) {
    if (!settings.may_start_threads) settings.tuning.threads = 1;
    return settings;
}

} // namespace

Engine::Engine(Settings settings)
    : settings_(within_limits(std::move(settings))),
      pool_(std::make_unique<ThreadPool>()),
      openssl_(std::make_unique<OpenSslBackend>(settings_.tuning, *pool_)),
      native_(std::make_unique<NativeBackend>(native_tuning(settings_), *pool_)) {
    if (settings_.device != "auto") forced_ = &find_forced();
}

Engine::~Engine() = default;

const std::vector<std::unique_ptr<OpenClBackend>>& Engine::opencl_backends() {
    std::call_once(enumerated_, [&] {
        if (!settings_.may_start_threads) return;
        for (cl::Device& device : cl::find_devices(CL_DEVICE_TYPE_ALL))
            opencl_.push_back(std::make_unique<OpenClBackend>(std::move(device), settings_, *pool_));
    });
    return opencl_;
}

std::vector<Backend*> Engine::backends() {
    std::vector<Backend*> all{openssl_.get(), native_.get()};
    for (const auto& backend : opencl_backends()) all.push_back(backend.get());
    return all;
}

std::vector<OpenClBackend*> Engine::ranked(std::string_view kind) {
    std::vector<OpenClBackend*> found;
    for (const auto& backend : opencl_backends()) {
        if (backend->kind() == kind) found.push_back(backend.get());
    }
    if (found.size() < 2) return found;

    std::map<OpenClBackend*, double> speeds;
    for (OpenClBackend* backend : found) {
        try {
            speeds[backend] = backend->speed();
        } catch (const DeviceError& error) {
            settings_.log(backend->name() + " could not be measured: " + error.what());
        }
    }
    std::stable_sort(found.begin(), found.end(),
                     [&](OpenClBackend* a, OpenClBackend* b) { return speeds[a] > speeds[b]; });
    return found;
}

std::vector<OpenClBackend*> Engine::gpus() {
    if (!cl::is_usable()) return {};
    const std::lock_guard lock(mutex_);
    if (!gpus_) gpus_ = ranked("gpu");
    return *gpus_;
}

Backend& Engine::find_forced() {
    const std::string& device = settings_.device;
    const auto absent = [&](const std::string& why) {
        const std::string start = "CLHSM_DEVICE is " + in_quotes(device) + ", but ";
        if (!settings_.may_start_threads) return DeviceError(start + "OpenCL needs threads, which the caller forbids");
        return DeviceError(
            start + (cl::is_usable() ? why : "OpenCL cannot be used in a forked child of a process that has used it"));
    };
    if (device == "openssl" || device == "0") return *openssl_;
    if (device == "native" || device == "1") return *native_;
    if (device == "gpu" || device == "cpu") {
        const std::vector<OpenClBackend*> found = ranked(device);
        if (found.empty()) throw absent("there is no such OpenCL device; `clhsm devices` lists what there is");
        return *found.front();
    }
    const auto index = parse_number(device);
    if (!index)
        throw DeviceError("CLHSM_DEVICE is " + in_quotes(device) +
                          "; it takes auto, gpu, cpu, native, openssl or an index from `clhsm devices`");
    const std::vector<Backend*> all = backends();
    if (*index >= all.size()) throw absent("the last index in `clhsm devices` is " + std::to_string(all.size() - 1));
    return *all[*index];
}

bool Engine::is_fit(Backend& backend, const Pipeline& pipeline) {
    const std::string& fault = backend.self_test(pipeline);
    if (!fault.empty()) settings_.log(backend.name() + " gets no " + std::string(pipeline.name) + " work: " + fault);
    return fault.empty();
}

Backend& Engine::choose(const Operation& operation, std::size_t count) {
    const Pipeline* pipeline = operation.pipeline();
    if (pipeline == nullptr) return *openssl_;
    if (forced_ != nullptr) return *forced_;

    const std::size_t threshold = std::max(gpu_threshold, gpu_threshold_per_core * native_->threads());
    if (count >= threshold * (pipeline->is_symmetric ? symmetric_speedup : 1)) {
        for (OpenClBackend* gpu : gpus()) {
            if (is_fit(*gpu, *pipeline)) return *gpu;
        }
    }
    // Without wide vectors, or with most lanes empty, OpenSSL's assembly is faster.
    const NativeBuild& build = native_->build();
    const bool native_pays =
        !pipeline->is_symmetric && build.instructions != InstructionSet::baseline && count >= build.lanes;
    return native_pays && is_fit(*native_, *pipeline) ? *native_ : *openssl_;
}

void Engine::run(const Batch& batch) {
    if (batch.count > max_batch_items) throw std::length_error("a batch has at most 2^24 items");
    while (true) {
        Backend& backend = choose(*batch.operation, batch.count);
        try {
            return backend.run(batch);
        } catch (const DeviceError& error) {
            if (forced_ != nullptr || backend.kind() != "gpu") throw;
            settings_.log(backend.name() + " is set aside, and its batch is run again: " + error.what());
            const std::lock_guard lock(mutex_);
            std::erase(*gpus_, &backend);
        }
    }
}

Status Engine::run_one(const Operation& operation, const InputColumns& inputs, ByteSpan& output) {
    std::uint32_t status = 0;
    std::uint32_t size = 0;
    run({&operation, 1, inputs, {{output, output.size()}, &size}, &status});
    if (static_cast<Status>(status) == Status::ok) output = output.first(size);
    return static_cast<Status>(status);
}

std::shared_ptr<std::uint8_t> Engine::allocate(std::size_t size) {
    auto* device = dynamic_cast<OpenClBackend*>(forced_);
    if (forced_ == nullptr) {
        if (const std::vector<OpenClBackend*> found = gpus(); !found.empty()) device = found.front();
    }
    try {
        if (device != nullptr) {
            const std::shared_ptr<std::uint8_t> pinned = device->allocate_pinned(size);
            return {pinned.get(), [pinned, size](std::uint8_t* start) { wipe(start, cl::is_usable() ? size : 0); }};
        }
    } catch (const DeviceError& error) {
        settings_.log(std::string("a buffer is not pinned: ") + error.what());
    }
    auto* start = static_cast<std::uint8_t*>(std::malloc(size));
    if (start == nullptr) throw std::bad_alloc();
    return {start, [size](std::uint8_t* memory) {
                wipe(memory, size);
                std::free(memory);
            }};
}

} // namespace clhsm::host
