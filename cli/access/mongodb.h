// A core's MongoDB, with its documents as canonical extended JSON.
#pragma once

#include "cli/key_files/core_configuration.h"
#include "cli/subscribers/records.h"

#include <functional>

namespace clhsm::cli {

// Failures are thrown as std::runtime_error, which holds no password.
class MongoDatabase {
public:
    virtual ~MongoDatabase() = default;

    virtual const std::string& name() const = 0;
    // An estimate.
    virtual std::size_t count(const char* collection) const = 0;
    virtual void find(const char* collection, const Document& filter, const Document& projection,
                      const std::function<void(Document)>& take) const = 0;

    struct Update {
        Document filter;
        Document fields; // to set
    };
    // Each is atomic, and all are on the disk when this returns.
    virtual void update(const char* collection, std::span<const Update> updates) const = 0;
};

// Loads MongoDB's driver, which makes a file in /dev/shm and may print as it starts. So no other verb links to it.
std::unique_ptr<MongoDatabase> open_mongodb(const DatabaseAddress& address);

} // namespace clhsm::cli

// The one export of libclhsm-mongodb.so. The caller owns the result.
extern "C" [[gnu::visibility("default")]] clhsm::cli::MongoDatabase* clhsm_new_mongodb(
    const clhsm::cli::DatabaseAddress& address);
