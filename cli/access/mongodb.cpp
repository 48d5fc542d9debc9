#include "cli/access/mongodb.h"

#include "clients/token/module.h"
#include "support/text.h"

#include <dlfcn.h>

namespace clhsm::cli {

std::unique_ptr<MongoDatabase> open_mongodb(const DatabaseAddress& address) {
    setenv("MONGOC_DISABLE_SHM", "1", 1); // its counters, which a killed command would leave behind
    void* driver = dlopen((client::bundled_module().parent_path() / "libclhsm-mongodb.so").c_str(), RTLD_NOW);
    void* make = driver != nullptr ? dlsym(driver, "clhsm_new_mongodb") : nullptr;
    if (make == nullptr) throw std::runtime_error("cannot load the driver for MongoDB: " + printable(dlerror()));
    return std::unique_ptr<MongoDatabase>(reinterpret_cast<decltype(&clhsm_new_mongodb)>(make)(address));
}

} // namespace clhsm::cli
