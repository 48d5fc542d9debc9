// A core's MongoDB, with its documents as canonical extended JSON.
#pragma once

#include "cli/key_files/core_configuration.h"
#include "cli/subscribers/records.h"

#include <functional>

namespace clhsm::cli {

// Failures are thrown as std::runtime_error, which holds no password.
class MongoDatabase {
public:
    explicit MongoDatabase(const DatabaseAddress& address);
    MongoDatabase(const MongoDatabase&) = delete;
    MongoDatabase& operator=(const MongoDatabase&) = delete;
    ~MongoDatabase();

    const std::string& name() const { return name_; }
    // An estimate.
    std::size_t count(const char* collection) const;
    void find(const char* collection, const Document& filter, const Document& projection,
              const std::function<void(Document)>& take) const;

    struct Update {
        Document filter;
        Document fields; // to set
    };
    // Each is atomic, and all are on the disk when this returns.
    void update(const char* collection, std::span<const Update> updates) const;

private:
    struct Client;

    std::unique_ptr<Client> client_;
    std::string name_;
};

} // namespace clhsm::cli
