#include "emulator/objects/object.h"

#include "emulator/objects/keys.h"

namespace clhsm::emulator {

// Threads that race here each build one, and all but the first are dropped.
const Object::Made& Object::made() const {
    Made* kept = made_;
    if (kept != nullptr) return *kept;
    auto fresh = std::make_unique<Made>();
    if (attributes().number(CKA_CLASS) == CKO_SECRET_KEY) {
        fresh->spares = std::make_unique<Spares>();
    } else {
        fresh->key = read_key(attributes());
    }
    return made_.compare_exchange_strong(kept, fresh.get()) ? *fresh.release() : *kept;
}

} // namespace clhsm::emulator
