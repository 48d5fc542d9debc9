#pragma once

#include "emulator/partition/meter.h"
#include "emulator/partition/shared_objects.h"
#include "emulator/store/recent_pins.h"
#include "host/engine.h"

namespace clhsm::emulator {

// What all applications of one process share. The module has one application, and clhsmd one for each client.
class Appliance {
public:
    // Throws if a forced device is absent.
    Appliance(const std::filesystem::path& home, host::Settings settings, Store::Mode mode = Store::Mode::embedded)
        : engine_(std::move(settings)), store_(home, mode) {
        if (store_.is_served()) recent_pins_ = std::make_unique<RecentPins>();
    }

    host::Engine& engine() { return engine_; }
    Store& store() { return store_; }
    // Null unless it is served.
    RecentPins* recent_pins() { return recent_pins_.get(); }

    Meter& meter(CK_SLOT_ID slot) {
        const std::lock_guard lock(mutex_);
        return meters_[slot];
    }

    std::shared_ptr<SharedObjects> objects_shown_by(const Login& login) {
        const std::lock_guard lock(mutex_);
        std::erase_if(objects_, [](const std::weak_ptr<SharedObjects>& one) { return one.expired(); });
        for (const std::weak_ptr<SharedObjects>& one : objects_) {
            if (std::shared_ptr<SharedObjects> shared = one.lock(); shared && shared->is_shown_by(login)) return shared;
        }
        auto made = std::make_shared<SharedObjects>(login);
        objects_.push_back(made);
        return made;
    }

private:
    host::Engine engine_;
    Store store_;
    std::unique_ptr<RecentPins> recent_pins_;
    std::mutex mutex_;
    std::map<CK_SLOT_ID, Meter> meters_;
    std::vector<std::weak_ptr<SharedObjects>> objects_;
};

} // namespace clhsm::emulator
