#pragma once

#include "support/striped.h"

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

namespace clhsm {

// Objects that are costly to set up, kept between uses. A thread gets what was last used on its core.
class Spares {
public:
    // An idle T, or one from `make`. It comes back when the pointer goes, which must be before this does.
    template <class T, class Make>
    std::shared_ptr<T> borrow(const Make& make) {
        Shelf& shelf = shelves_.mine();
        std::unique_lock lock(shelf.mutex);
        auto node = std::make_shared<Idle::node_type>(shelf.idle.extract(typeid(T)));
        lock.unlock();
        if (node->empty()) {
            Idle fresh{{typeid(T), std::shared_ptr<T>(make())}};
            *node = fresh.extract(fresh.begin());
        }
        // Keeping the map's own node means that giving it back cannot fail.
        return {static_cast<T*>(node->mapped().get()), [&shelf, node](T* /*spare*/) {
                    const std::lock_guard relock(shelf.mutex);
                    shelf.idle.insert(std::move(*node));
                }};
    }

private:
    using Idle = std::multimap<std::type_index, std::shared_ptr<void>>;

    struct Shelf {
        std::mutex mutex;
        Idle idle;
    };

    Striped<Shelf> shelves_;
};

} // namespace clhsm
