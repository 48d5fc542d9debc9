#include "host/backends/opencl_backend.h"

#include "host/error.h"
#include "host/kernels.h"

#include <chrono>

namespace clhsm::host {
namespace {

// A chunk's short kernels cannot fill a GPU, so many chunks must be under way at once.
constexpr std::size_t gpu_queues = 12;
// More would save little, and make the one worker that a small batch gets take longer.
constexpr std::size_t groups_per_inversion = 16;

std::size_t chosen(std::size_t setting, std::size_t otherwise) { return setting != 0 ? setting : otherwise; }

// One work-group for each compute unit of a GPU. The limit bounds the host's memory on any device.
std::size_t default_chunk_items(const cl::Device& device) {
    return std::min<std::size_t>(device.compute_units * (device.is_cpu ? 1024 : 128), 32768);
}

} // namespace

// A crew for one thread, created if all are in use and there is room for another.
class OpenClBackend::Lease {
public:
    explicit Lease(OpenClBackend& owner) : owner_(owner) {
        std::unique_lock lock(owner.mutex_);
        owner.returned_.wait(lock, [&] { return owner.leased_ < owner.threads_; });
        owner.idle_.reserve(owner.threads_);
        owner.leased_++;
        if (owner.idle_.empty()) return;
        crew_ = std::move(owner.idle_.back());
        owner.idle_.pop_back();
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    ~Lease() {
        const std::lock_guard lock(owner_.mutex_);
        if (crew_) owner_.idle_.push_back(std::move(crew_));
        owner_.leased_--;
        owner_.returned_.notify_one();
    }

    cl::Crew& crew() {
        if (!crew_) {
            crew_ = std::make_unique<cl::Crew>(owner_.queues_, [&owner = owner_] {
                return std::make_unique<cl::Station>(owner.context_.get(), owner.device_.id, owner.programs_.value(),
                                                     owner.chunk_items_);
            });
        }
        return *crew_;
    }

private:
    OpenClBackend& owner_;
    std::unique_ptr<cl::Crew> crew_;
};

OpenClBackend::OpenClBackend(cl::Device device, const Settings& settings, ThreadPool& pool)
    : device_(std::move(device)),
      tuning_(settings.tuning),
      cache_(settings.cache),
      pool_(pool),
      chunk_items_(chosen(tuning_.chunk, default_chunk_items(device_))),
      threads_(chosen(tuning_.threads, device_.is_cpu ? 1 : std::min<std::size_t>(usable_cores(), 4))),
      queues_(chosen(tuning_.queues, device_.is_cpu ? 2 : (gpu_queues + threads_ - 1) / threads_)) {}

std::string OpenClBackend::configuration() { return describe_configuration(shape().form, shape().lanes); }

const cl::Shape& OpenClBackend::shape() {
    if (!cl::is_usable()) throw DeviceError("OpenCL cannot be used in a forked child, or while the process exits");
    const std::lock_guard lock(opening_);
    if (!shape_) open();
    return *shape_;
}

void OpenClBackend::open() {
    if (!device_.has_host_byte_order) throw DeviceError("the device's byte order is not the host's");
    if (tuning_.form == FieldForm::f64 && !device_.has_doubles)
        throw DeviceError("the device has no doubles with a true FMA");
    if (!programs_) {
        context_ =
            cl::create<cl::Context>("create a context", clCreateContext, nullptr, 1U, &device_.id, nullptr, nullptr);
        programs_.emplace(device_, context_.get(), BinaryCache(cache_));
    }

    cl::Shape shape;
    shape.form = tuning_.form.value_or(device_.has_doubles ? FieldForm::f64 : FieldForm::i32);
    shape.lanes = chosen(tuning_.lanes, !device_.is_cpu ? 1 : device_.double_lanes >= 8 ? 8 : 4);
    // A CPU runtime would spread a work-group over vector lanes that the kernels already fill.
    shape.group = chosen(tuning_.group, device_.is_cpu ? 1 : 128);
    shape.shared_inversion = groups_per_inversion;

    // A GPU's doubles can be anything from half to a sixty-fourth as fast as its integers.
    if (!tuning_.form && device_.has_doubles && !device_.is_cpu) {
        cl::Shape integers = shape;
        integers.form = FieldForm::i32;
        if (measure(integers) > measure(shape)) shape = integers;
    }
    shape_ = shape;
}

double OpenClBackend::measure(const cl::Shape& shape) {
    Lease lease(*this);
    double best = 0;
    for (int run = 0; run < 4; run++) { // the first includes the build
        const auto start = std::chrono::steady_clock::now();
        lease.crew().station(0).run_probe(kernels::field_speed, shape);
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        best = std::max(best, static_cast<double>(chunk_items_) / time.count());
    }
    return best;
}

double OpenClBackend::speed() { return measure(shape()); }

void OpenClBackend::execute(const Batch& batch) {
    const cl::Shape& launch_shape = shape();
    Ranges ranges(batch.count, chunk_items_);
    pool_.run(std::min(threads_, ranges.size()), [&] {
        Lease(*this).crew().run(batch, launch_shape, ranges, [&](ByteView bytes) { return is_pinned(bytes); });
    });
}

std::shared_ptr<std::uint8_t> OpenClBackend::allocate_pinned(std::size_t size) {
    shape();
    {
        const std::lock_guard lock(opening_);
        if (!mapping_queue_) mapping_queue_ = cl::create_queue(context_.get(), device_.id);
    }
    auto memory = std::make_shared<cl::PinnedMemory>(context_.get(), mapping_queue_.get(), size);
    std::shared_ptr<std::uint8_t> start(memory->bytes().data(), [this, memory](std::uint8_t* address) {
        const std::lock_guard lock(mutex_);
        pinned_.erase(reinterpret_cast<std::uintptr_t>(address));
    });
    const std::lock_guard lock(mutex_);
    pinned_[reinterpret_cast<std::uintptr_t>(start.get())] = size;
    return start;
}

bool OpenClBackend::is_pinned(ByteView bytes) {
    const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
    const std::lock_guard lock(mutex_);
    auto region = pinned_.upper_bound(address);
    if (region == pinned_.begin()) return false;
    --region;
    return address + bytes.size() <= region->first + region->second;
}

} // namespace clhsm::host
