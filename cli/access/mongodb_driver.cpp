#include "cli/access/mongodb.h"

#include "support/handles.h"

#include <mongoc/mongoc.h>

namespace clhsm::cli {
namespace {

// bson_t has an alignment, which a template would drop.
void destroy_bson(void* document) { bson_destroy(static_cast<bson_t*>(document)); }
using Bson = Handle<struct _bson_t, destroy_bson>;
using Collection = Handle<mongoc_collection_t, mongoc_collection_destroy>;

void require(bool is_done, const bson_error_t& error) {
    if (!is_done) throw std::runtime_error(std::string("the database has failed: ") + error.message);
}

Bson to_bson(const Document& document) {
    const std::string text = document.dump();
    bson_error_t error{};
    Bson made(bson_new_from_json(bytes_of(text).data(), std::ssize(text), &error));
    if (!made) throw std::runtime_error("a document cannot be written as BSON"); // its message would quote it
    return made;
}

class Driver final : public MongoDatabase {
public:
    explicit Driver(const DatabaseAddress& address);

    const std::string& name() const override { return name_; }
    std::size_t count(const char* collection) const override;
    void find(const char* collection, const Document& filter, const Document& projection,
              const std::function<void(Document)>& take) const override;
    void update(const char* collection, std::span<const Update> updates) const override;

private:
    Collection open(const char* collection) const {
        return Collection(mongoc_client_get_collection(client_.get(), name_.c_str(), collection));
    }

    Handle<mongoc_client_t, mongoc_client_destroy> client_;
    std::string name_;
};

Driver::Driver(const DatabaseAddress& address) {
    mongoc_init();
    mongoc_log_set_handler(nullptr, nullptr);
    const Handle<mongoc_uri_t, mongoc_uri_destroy> uri(mongoc_uri_new_with_error(address.uri.c_str(), nullptr));
    if (!uri) throw std::runtime_error("the database's address is no MongoDB URI");
    if (address.is_an_argument && mongoc_uri_get_password(uri.get()) != nullptr)
        throw std::runtime_error(
            "other users can read a password in an argument; give the UDR's configuration instead");
    const char* in_uri = mongoc_uri_get_database(uri.get());
    name_ = !address.name.empty() ? address.name : in_uri != nullptr ? in_uri : "";
    if (name_.empty()) throw std::runtime_error("the URI names no database, as mongodb://localhost/open5gs does");
    client_.reset(mongoc_client_new_from_uri(uri.get()));
    if (!client_) throw std::runtime_error("the MongoDB library cannot use the database's URI");

    // Whatever the core itself is content with: an old storage key may be destroyed once no record seems to need it.
    const Handle<mongoc_write_concern_t, mongoc_write_concern_destroy> concern(mongoc_write_concern_new());
    mongoc_write_concern_set_wmajority(concern.get(), 60000);
    mongoc_write_concern_set_journal(concern.get(), true);
    mongoc_client_set_write_concern(client_.get(), concern.get());
    const Handle<mongoc_read_prefs_t, mongoc_read_prefs_destroy> primary(mongoc_read_prefs_new(MONGOC_READ_PRIMARY));
    mongoc_client_set_read_prefs(client_.get(), primary.get());
}

std::size_t Driver::count(const char* collection) const {
    bson_error_t error{};
    const std::int64_t count =
        mongoc_collection_estimated_document_count(open(collection).get(), nullptr, nullptr, nullptr, &error);
    require(count >= 0, error);
    return static_cast<std::size_t>(count);
}

void Driver::find(const char* collection, const Document& filter, const Document& projection,
                  const std::function<void(Document)>& take) const {
    const Collection opened = open(collection);
    const Handle<mongoc_cursor_t, mongoc_cursor_destroy> cursor(
        mongoc_collection_find_with_opts(opened.get(), to_bson(filter).get(),
                                         to_bson({{"projection", projection}, {"batchSize", 4096}}).get(), nullptr));
    for (const bson_t* found = nullptr; mongoc_cursor_next(cursor.get(), &found);) {
        const Handle<char, bson_free> text(bson_as_canonical_extended_json(found, nullptr));
        take(Document::parse(text ? text.get() : "", nullptr, false));
    }
    bson_error_t error{};
    require(!mongoc_cursor_error(cursor.get(), &error), error);
}

void Driver::update(const char* collection, std::span<const Update> updates) const {
    if (updates.empty()) return;
    const Collection opened = open(collection);
    const Handle<mongoc_bulk_operation_t, mongoc_bulk_operation_destroy> bulk(
        mongoc_collection_create_bulk_operation_with_opts(opened.get(), nullptr));
    bson_error_t error{};
    for (const Update& update : updates) {
        require(mongoc_bulk_operation_update_one_with_opts(bulk.get(), to_bson(update.filter).get(),
                                                           to_bson({{"$set", update.fields}}).get(), nullptr, &error),
                error);
    }
    require(mongoc_bulk_operation_execute(bulk.get(), nullptr, &error) != 0, error);
}

} // namespace
} // namespace clhsm::cli

clhsm::cli::MongoDatabase* clhsm_new_mongodb(const clhsm::cli::DatabaseAddress& address) {
    return new clhsm::cli::Driver(address);
}
