#include "host/scheduling/device_list.h"

#include "host/error.h"
#include "host/scheduling/plan.h"
#include "host/threads/background.h"
#include "support/text.h"

namespace clhsm::host {

// The thread that searches may outlive the roster.
struct DeviceList::Search {
    Search(Settings given, std::shared_ptr<Occupancy> host) : settings(std::move(given)) {
        occupancies[host_processor] = std::move(host);
    }

    void finish(const std::vector<cl::Device>& devices) {
        for (const cl::Device& device : devices) {
            std::shared_ptr<Occupancy>& occupancy = occupancies[device.processor];
            if (!occupancy) occupancy = std::make_shared<Occupancy>(settings.limits.gpu_share);
            found.push_back(std::make_shared<DeviceSupervisor>(device, settings, occupancy));
        }
        const std::lock_guard lock(mutex);
        is_done = true;
        done.notify_all();
    }

    Settings settings;
    std::map<std::size_t, std::shared_ptr<Occupancy>> occupancies;
    Supervisors found; // never changes once it is done
    const Supervisors none{};

    std::mutex mutex;
    std::condition_variable done;
    std::atomic<bool> is_done{false};
    std::optional<Clock::time_point> deadline;
    bool is_overdue = false;
};

DeviceList::DeviceList(Settings settings, std::shared_ptr<Occupancy> host)
    : search_(std::make_shared<Search>(std::move(settings), std::move(host))) {
    const Settings& given = search_->settings;
    is_forced_ = given.device != "auto" && !given.forces_openssl() && !given.forces_native();
    if (is_forced_) {
        find_forced();
    } else if (given.device != "auto" || !given.may_start_threads) {
        search_->finish({});
    }
}

DeviceList::~DeviceList() {
    try {
        for (const auto& supervisor : search_->is_done ? search_->found : search_->none) supervisor->close();
    } catch (const std::exception&) {
        return; // only what has been measured is lost
    }
}

void DeviceList::find_forced() {
    const Settings& settings = search_->settings;
    const std::string start = "CLHSM_DEVICE is " + in_quotes(settings.device);
    const std::optional<std::size_t> index = parse_number(settings.device);
    if (!index && settings.device != "gpu" && settings.device != "cpu")
        throw DeviceError(start + "; it takes auto, gpu, cpu, native, openssl or an index from `clhsm devices`");
    if (!settings.may_start_threads) throw DeviceError(start + ", but OpenCL needs threads, which the caller forbids");
    if (!cl::is_usable())
        throw DeviceError(start + ", but OpenCL cannot be used in a forked child of a process that has used it");

    const std::vector<cl::Device> all = cl::find_devices(settings.limits.start_timeout());
    std::vector<cl::Device> chosen;
    for (std::size_t place = 0; place < all.size(); place++) {
        if (index == place + first_opencl_index || all[place].kind() == settings.device) chosen.push_back(all[place]);
    }
    if (chosen.empty() && index)
        throw DeviceError(start + ", but the last index in `clhsm devices` is " + std::to_string(all.size() + 1));
    if (chosen.empty())
        throw DeviceError(start + ", but there is no such OpenCL device; `clhsm devices` lists what there is");
    search_->finish(chosen);
}

const DeviceList::Supervisors& DeviceList::supervisors() const {
    return search_->is_done && (is_forced_ || !is_ending()) ? search_->found : search_->none;
}

bool DeviceList::search() {
    if (search_->is_done || is_ending()) return false;
    const std::lock_guard lock(search_->mutex);
    const Seconds patience = search_->settings.limits.start_timeout();
    if (!search_->deadline) {
        try {
            in_background(patience, [search = search_] {
                try {
                    search->finish(cl::find_devices());
                } catch (const std::exception& error) {
                    search->settings.log(std::string("OpenCL's devices could not be listed: ") + error.what());
                }
            });
        } catch (const std::system_error&) {
            return false;
        }
        search_->deadline = later(Clock::now(), patience);
    }
    if (Clock::now() < search_->deadline) return true;
    if (!std::exchange(search_->is_overdue, true))
        search_->settings.log("the host works alone until OpenCL's drivers answer when asked for their devices");
    return false;
}

void DeviceList::wait_for_search() {
    while (search()) {
        std::unique_lock lock(search_->mutex);
        search_->done.wait_until(lock, search_->deadline.value(), [&] { return search_->is_done.load(); });
    }
}

} // namespace clhsm::host
