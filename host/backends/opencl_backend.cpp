#include "host/backends/opencl_backend.h"

#include "host/cache/saved_tuning.h"
#include "host/error.h"
#include "host/kernels/curves.h"
#include "host/threads/background.h"

namespace clhsm::host {
namespace {

// A chunk's short kernels cannot fill a GPU, so many chunks must be under way at once.
constexpr std::size_t gpu_queues = 12;
// More would save little, and make the one worker that a small batch gets take longer.
constexpr std::size_t groups_per_inversion = 16;

std::size_t chosen(std::size_t setting, std::size_t otherwise) { return setting != 0 ? setting : otherwise; }

} // namespace

std::shared_ptr<OpenClBackend> OpenClBackend::create(cl::Device device, const Settings& settings,
                                                     std::shared_ptr<void> token) {
    const auto take_down = [](OpenClBackend* backend) {
        backend->health_->stop("it has been closed");
        try {
            in_background(backend->health_->has_hung() ? Seconds(0) : backend->limits_.start_timeout(),
                          [backend] { delete backend; });
        } catch (const std::exception&) {
            delete backend;
        }
    };
    return {new OpenClBackend(std::move(device), settings, std::move(token)), take_down};
}

OpenClBackend::OpenClBackend(cl::Device device, const Settings& settings, std::shared_ptr<void> token)
    : token_(std::move(token)),
      device_(std::move(device)),
      tuning_(settings.tuning.or_else(saved_tuning(settings.cache, device_.identity()))),
      limits_(settings.limits),
      cache_(settings.cache),
      chunk_items_(chosen(tuning_.chunk, device_.usual_chunk())),
      health_(std::make_shared<cl::DeviceHealth>(settings.device == "auto")),
      column_runner_(chunk_items_,
                     [this] { return std::make_unique<cl::ChunkQueue>(context_.get(), *programs_, chunk_items_); }),
      packet_runner_(
          chunk_items_,
          [this] { return std::make_unique<cl::PacketQueue>(context_.get(), *programs_, keys_, chunk_items_); },
          [this](KeyRing& ring) { watch_keys(ring); }),
      // One more, for a build.
      workers_(std::min(std::max(tuning_.threads, gpu_queues), limits_.cpu_threads) + 1) {}

std::string OpenClBackend::configuration() {
    const cl::Shape chosen_shape = shape();
    return Tuning{chosen_shape.form, chosen_shape.lanes, chosen_shape.group}.text();
}

// 128 shader cores do the work of some twenty cores in OpenSSL, and a compute unit of a CPU that of three.
Seconds OpenClBackend::estimate(const cl::Device& device, const Pipeline& pipeline, std::size_t count) {
    constexpr Seconds calls(200e-6);
    constexpr Seconds packing(15e-9);
    const double cores = device.is_cpu ? 3.0 * static_cast<double>(device.compute_units)
                                       : 20.0 / 128 * static_cast<double>(device.shader_cores());
    return calls + pipeline.costs.openssl_time * (device.is_cpu ? 2 : 10) +
           std::max(packing, pipeline.costs.openssl_time / cores) * static_cast<double>(count);
}

// Four workers keep a GPU busy with items that take the usual time to pack. With others, packing is the limit.
std::size_t OpenClBackend::workers_for(const Pipeline& pipeline) const {
    const std::size_t wanted = pipeline.costs.packing_time <= Costs::usual_packing_time ? 4 : gpu_queues;
    const std::size_t usual = device_.is_cpu ? 1 : std::min(usable_cores(), wanted);
    return std::min(chosen(tuning_.threads, usual), limits_.cpu_threads);
}

std::size_t OpenClBackend::queues_for(const Pipeline& pipeline) const {
    return chosen(tuning_.queues, device_.is_cpu ? 2 : divide_up(gpu_queues, workers_for(pipeline)));
}

std::size_t OpenClBackend::items_under_way(const Pipeline& pipeline) const {
    return runners_[pipeline.format]->capacity(pipeline) * workers_for(pipeline) * queues_for(pipeline);
}

bool OpenClBackend::spreads_lone_items(const Pipeline& pipeline) const {
    return device_.can_run_teams && chosen(tuning_.lanes, device_.usual_lanes()) == 1 && pipeline.spreads_lone_item;
}

// A team is done sooner, but does several times the work. So it pays only while most of the device would be idle.
std::size_t OpenClBackend::most_spread_items(const Pipeline& pipeline) const {
    const std::size_t work_items = device_.is_cpu ? 256 * device_.compute_units : 2 * device_.shader_cores();
    return spreads_lone_items(pipeline) ? work_items / CLHSM_TEAM_SIZE : 0;
}

void OpenClBackend::watch_keys(KeyRing& ring) {
    // A back end that has stopped wipes all of its tables when it is taken down.
    ring.watch(shared_from_this(), [this, number = ring.number()](std::vector<KeyRing::Place> gone) {
        const auto unless_stopped = [this](const std::function<void()>& work) noexcept {
            try {
                if (cl::is_usable() && !health_->is_stopped()) work();
            } catch (const std::exception& error) {
                health_->stop(std::string("its keys could not be wiped: ") + error.what());
            }
        };
        unless_stopped([&] {
            const auto pending = std::make_shared<BackgroundWork>(limits_.device_timeout);
            workers_.post([this, number, unless_stopped, pending, gone = std::move(gone)] {
                unless_stopped([&] { keys_.erase(number, gone); });
            });
        });
    });
}

cl::JobHandle OpenClBackend::start(const Batch& batch, Supply& supply, cl::Job::Timing timing) {
    health_->require_running();
    if (batch.operation->pipeline() == nullptr) throw std::invalid_argument("that operation has no kernels");
    const Pipeline& pipeline = *batch.operation->pipeline();
    const auto [least, most] = runners_[pipeline.format]->prepare(batch);
    const std::size_t workers = std::min(workers_for(pipeline), divide_up(supply.expected(), least));
    const std::size_t items = std::clamp<std::size_t>(most, 1, divide_up(supply.expected(), workers));
    const std::size_t count = supply.expected();
    const std::size_t others = items_taken_.fetch_add(count);
    const std::shared_ptr<void> taken(nullptr, [this, count](void* /*nothing*/) { items_taken_ -= count; });
    // A self-test must reach both kinds of code, however busy the device is.
    const bool spreads = timing.may_build ? count < self_test_items(pipeline) && count <= most_spread_items(pipeline)
                                          : others + count <= most_spread_items(pipeline);
    timing.is_brief = spreads && !device_.is_cpu;
    const auto job = std::make_shared<cl::Job>(batch, supply, health_, timing);
    cl::JobHandle handle(job.get(), {job});
    try {
        for (std::size_t i = 0; i < workers; i++)
            workers_.post([this, job, own = taken, &pipeline, items, spreads]() mutable {
                feed(*job, pipeline, items, spreads, std::move(own));
            });
    } catch (const std::runtime_error& error) {
        throw DeviceError(error.what());
    }
    return handle;
}

void OpenClBackend::run_untested(const Batch& batch) {
    WholeSupply supply(batch.count);
    start(batch, supply, {.patience = limits_.build_timeout(), .may_build = true})->wait();
}

void OpenClBackend::feed(cl::Job& job, const Pipeline& pipeline, std::size_t chunk_items, bool spreads,
                         std::shared_ptr<void> taken) {
    if (!job.enter()) return;
    std::exception_ptr failure;
    try {
        const bool may_build = job.timing().may_build;
        if (may_build) health_->builds++;
        const ScopeExit built([&] {
            if (may_build) health_->builds--;
        });
        std::this_thread::sleep_until(job.timing().not_before);
        job.access();
        const BackgroundWork pending(job.timing().patience);
        const cl::Shape launch_shape = spreads ? open().spread() : open();
        for (const Stage& stage : may_build ? pipeline.stages : std::span<const Stage>()) {
            job.access();
            programs_->program(*stage.kernel, launch_shape.form, launch_shape.lanes,
                               launch_shape.is_in_teams(*stage.kernel));
        }
        const cl::Route route{pipeline, launch_shape, chunk_items,
                              [this](ByteView bytes) { return pinned_holding(bytes); }};
        runners_[pipeline.format]->run(job, queues_for(pipeline), route);
    } catch (const WrongAnswer&) {
        health_->has_lied = true;
        failure = std::current_exception();
    } catch (const DeviceError&) {
        failure = std::current_exception();
    } catch (const std::exception& error) {
        failure = std::make_exception_ptr(DeviceError(std::string("the host could not serve it: ") + error.what()));
    }
    taken.reset();
    job.leave(failure);
}

void OpenClBackend::call_driver(Seconds patience, std::function<void()> work) {
    health_->require_running();
    if (run_within(patience, [self = shared_from_this(), work = std::move(work)] { work(); })) return;
    health_->stop("its driver does not answer", true);
    health_->require_running();
}

cl::Shape OpenClBackend::shape() {
    const auto found = std::make_shared<cl::Shape>();
    call_driver(limits_.build_timeout(), [this, found] { *found = open(); });
    return *found;
}

cl_context OpenClBackend::context() {
    const std::lock_guard lock(connecting_);
    if (!programs_) {
        mapping_queue_.reset();
        context_ = cl::create_context(device_.id);
        mapping_queue_ = cl::create_queue(context_.get(), device_.id);
        programs_ = std::make_unique<cl::Programs>(device_, context_.get(), BinaryCache(cache_));
    }
    return context_.get();
}

const cl::Shape& OpenClBackend::open() {
    const std::lock_guard lock(opening_);
    if (shape_) return *shape_;
    if (!device_.known_fault.empty()) throw DeviceError(device_.known_fault);
    if (tuning_.form == FieldForm::f64 && !device_.has_doubles)
        throw DeviceError("the device has no doubles with a true FMA");
    if (tuning_.form == FieldForm::u52) throw DeviceError("field=ifma is only for the host's kernels");
    context();

    cl::Shape shape;
    shape.form = tuning_.form.value_or(device_.has_doubles ? FieldForm::f64 : FieldForm::i32);
    shape.lanes = chosen(tuning_.lanes, device_.usual_lanes());
    shape.group = chosen(tuning_.group, device_.usual_group());
    shape.shared_inversion = groups_per_inversion;

    // A GPU's doubles can be anything from half to a sixty-fourth as fast as its integers.
    if (!tuning_.form && device_.has_doubles && !device_.is_cpu) {
        cl::Shape integers = shape;
        integers.form = FieldForm::i32;
        if (measure(integers) > measure(shape)) shape = integers;
    }
    return shape_.emplace(shape);
}

double OpenClBackend::measure(const cl::Shape& shape) {
    std::unique_ptr<cl::ChunkQueue> queue = column_runner_.queues().take();
    double best = 0;
    // The first run includes the build, and the host may be too busy to time any one of the others well.
    for (int run = 0; run < 12; run++) {
        health_->require_running();
        const Clock::time_point start = Clock::now();
        queue->run_probe(kernels::field_speed, shape);
        best = std::max(best, 1 / Seconds(Clock::now() - start).count());
    }
    column_runner_.queues().give_back(std::move(queue));
    return best;
}

std::shared_ptr<std::uint8_t> OpenClBackend::allocate_pinned(std::size_t size) {
    const auto made = std::make_shared<std::shared_ptr<cl::PinnedMemory>>();
    call_driver(limits_.start_timeout(), [this, made, size] {
        cl_context owner = context();
        *made = std::make_shared<cl::PinnedMemory>(owner, mapping_queue_.get(), size);
    });
    std::uint8_t* start = (*made)->bytes().data();
    {
        const std::lock_guard lock(mutex_);
        pinned_[reinterpret_cast<std::uintptr_t>(start)] = std::move(*made);
    }
    return {start, [self = shared_from_this(), size](std::uint8_t* address) {
                if (!cl::is_usable()) return;
                wipe(address, size);
                try {
                    self->call_driver(self->limits_.device_timeout, [backend = self.get(), address] {
                        std::unique_lock lock(backend->mutex_);
                        const auto node = backend->pinned_.extract(reinterpret_cast<std::uintptr_t>(address));
                        lock.unlock();
                    });
                } catch (const std::exception&) {
                    return; // it goes with the back end
                }
            }};
}

std::shared_ptr<cl::PinnedMemory> OpenClBackend::pinned_holding(ByteView bytes) {
    if (device_.shares_memory) return nullptr; // it works on what has been staged, and copies nothing
    const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
    const std::lock_guard lock(mutex_);
    auto region = pinned_.upper_bound(address);
    if (region == pinned_.begin()) return nullptr;
    --region;
    return address + bytes.size() <= region->first + region->second->bytes().size() ? region->second : nullptr;
}

} // namespace clhsm::host
