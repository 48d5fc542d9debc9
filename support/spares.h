#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

namespace clhsm {

// Objects that are costly to set up, kept between uses. There are never more than were once in use together.
class Spares {
public:
    // An idle T, or one from `make`. It comes back when the pointer goes, which must be before this does.
    template <class T, class Make>
    std::shared_ptr<T> borrow(const Make& make) {
        std::unique_lock lock(mutex_);
        auto node = std::make_shared<Idle::node_type>(idle_.extract(typeid(T)));
        lock.unlock();
        if (node->empty()) {
            Idle fresh{{typeid(T), std::shared_ptr<T>(make())}};
            *node = fresh.extract(fresh.begin());
        }
        // Keeping the map's own node means that giving it back cannot fail.
        return {static_cast<T*>(node->mapped().get()), [this, node](T* /*spare*/) {
                    const std::lock_guard relock(mutex_);
                    idle_.insert(std::move(*node));
                }};
    }

private:
    using Idle = std::multimap<std::type_index, std::shared_ptr<void>>;

    std::mutex mutex_;
    Idle idle_;
};

} // namespace clhsm
