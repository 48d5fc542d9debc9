#include "emulator/store/store.h"

#include "support/handles.h"
#include "support/paths.h"

#include <fcntl.h>

namespace clhsm::emulator {
namespace {

constexpr std::int64_t application_id = 0x636c6873; // "clhs"

constexpr const char* schema = R"sql(
    CREATE TABLE partitions (
        slot INTEGER PRIMARY KEY, label BLOB NOT NULL, serial BLOB NOT NULL, generation INTEGER NOT NULL);
    CREATE TABLE credentials (
        slot INTEGER NOT NULL, role INTEGER NOT NULL, salt BLOB NOT NULL, cost INTEGER NOT NULL,
        sealed_key BLOB NOT NULL, PRIMARY KEY (slot, role));
    CREATE TABLE objects (
        id INTEGER PRIMARY KEY AUTOINCREMENT, slot INTEGER NOT NULL, clear BLOB NOT NULL, sealed BLOB NOT NULL,
        checksum BLOB NOT NULL);
)sql";

std::int64_t integer(CK_ULONG value) { return static_cast<std::int64_t>(value); }

[[noreturn]] void throw_unusable(const std::filesystem::path& path, const std::error_code& error) {
    throw Error(error == std::errc::no_space_on_device ? CKR_DEVICE_MEMORY : CKR_DEVICE_ERROR,
                "the store " + in_quotes(path.string()) + " cannot be used: " + error.message());
}

void check_format(Database& database, const std::filesystem::path& path) {
    if (database.integer("PRAGMA application_id") != application_id)
        database.throw_damaged("it is empty, or no clhsm store");
    const std::int64_t version = database.integer("PRAGMA user_version");
    if (version != store_format_version) {
        throw Error(CKR_TOKEN_NOT_RECOGNIZED, "the store " + in_quotes(path.string()) + " has format version " +
                                                  std::to_string(version) + ", and this clhsm reads version " +
                                                  std::to_string(store_format_version));
    }
}

} // namespace

// The path is made absolute now, because a daemon changes its directory later.
Store::Store(const std::filesystem::path& home) : path_(std::filesystem::absolute(home) / "store.db") {}

std::mutex& Store::gate() {
    static const Immortal<std::mutex> mutex;
    return *mutex;
}

Database* Store::open(Access access) {
    if (database_) return &*database_;
    std::error_code error;
    if (std::filesystem::status(path_, error).type() == std::filesystem::file_type::not_found &&
        error != std::errc::not_a_directory) {
        if (access == Access::read) return nullptr;
        create_file();
    } else if (error) {
        throw_unusable(path_, error);
    }
    Database database(path_);
    check_format(database, path_);
    return &database_.emplace(std::move(database));
}

// The file gets its name only once it is whole, so an empty or short store always means damage. A link, unlike a
// rename, leaves alone a store that another process has made in the meantime.
void Store::create_file() const {
    const auto fail = [&] { throw_unusable(path_, {errno, std::generic_category()}); };
    if (const std::error_code error = make_private_directory(path_.parent_path())) throw_unusable(path_, error);
    std::string temporary = path_.string() + ".XXXXXX";
    const int descriptor = mkostemp(temporary.data(), O_CLOEXEC);
    if (descriptor < 0) fail();
    close(descriptor);
    const ScopeExit remove([&] { unlink(temporary.c_str()); });

    const std::string script = "BEGIN; PRAGMA application_id = " + std::to_string(application_id) +
                               "; PRAGMA user_version = " + std::to_string(store_format_version) + ";" + schema +
                               "COMMIT";
    Database(temporary).script(script.c_str());
    if (link(temporary.c_str(), path_.c_str()) != 0 && errno != EEXIST) fail();
}

Store::Transaction::Transaction(Store& store, Access access) : lock_(gate()), database_(store.open(access)) {
    if (database_ != nullptr) database_->script(access == Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Store::Transaction::~Transaction() {
    if (database_ != nullptr && !committed_) database_->roll_back();
}

void Store::Transaction::commit() {
    database_->script("COMMIT");
    committed_ = true;
}

std::vector<CK_SLOT_ID> Store::Transaction::slots() {
    std::vector<CK_SLOT_ID> found;
    if (database_ == nullptr) return found;
    database_->run("SELECT slot FROM partitions ORDER BY slot", {},
                   [&](const Database::Row& row) { found.push_back(static_cast<CK_SLOT_ID>(row.integer(0))); });
    return found;
}

std::optional<PartitionRecord> Store::Transaction::partition(CK_SLOT_ID slot) {
    std::optional<PartitionRecord> found;
    if (database_ == nullptr) return found;
    database_->run("SELECT label, serial, generation FROM partitions WHERE slot = ?", {integer(slot)},
                   [&](const Database::Row& row) {
                       found = {row.bytes(0), row.bytes(1), row.integer(2)};
                   });
    return found;
}

void Store::Transaction::reset_partition(CK_SLOT_ID slot, const PartitionRecord& record) {
    database_->run("DELETE FROM objects WHERE slot = ?", {integer(slot)});
    database_->run("DELETE FROM credentials WHERE slot = ?", {integer(slot)});
    database_->run("REPLACE INTO partitions VALUES (?, ?, ?, ?)",
                   {integer(slot), record.label, record.serial, record.generation});
}

std::int64_t Store::Transaction::advance_generation(CK_SLOT_ID slot) {
    return database_->integer("UPDATE partitions SET generation = generation + 1 WHERE slot = ? RETURNING generation",
                              {integer(slot)});
}

std::optional<Credential> Store::Transaction::credential(CK_SLOT_ID slot, CK_USER_TYPE role) {
    std::optional<Credential> found;
    if (database_ == nullptr) return found;
    database_->run("SELECT salt, cost, sealed_key FROM credentials WHERE slot = ? AND role = ?",
                   {integer(slot), integer(role)}, [&](const Database::Row& row) {
                       found = {row.bytes(0), row.integer(1), row.bytes(2)};
                   });
    if (found && !found->is_well_formed()) throw_damaged("a PIN's record is malformed");
    return found;
}

void Store::Transaction::put_credential(CK_SLOT_ID slot, CK_USER_TYPE role, const Credential& credential) {
    database_->run("REPLACE INTO credentials VALUES (?, ?, ?, ?, ?)",
                   {integer(slot), integer(role), credential.salt, credential.cost, credential.sealed_key});
}

std::vector<ObjectRecord> Store::Transaction::objects(CK_SLOT_ID slot) {
    std::vector<ObjectRecord> found;
    database_->run("SELECT id, clear, sealed, checksum FROM objects WHERE slot = ? ORDER BY id", {integer(slot)},
                   [&](const Database::Row& row) {
                       found.push_back({row.integer(0), row.bytes(1), row.bytes(2), row.bytes(3)});
                   });
    return found;
}

std::int64_t Store::Transaction::reserve_object(CK_SLOT_ID slot) {
    return database_->integer("INSERT INTO objects VALUES (NULL, ?, x'', x'', x'') RETURNING id", {integer(slot)});
}

void Store::Transaction::put_object(const ObjectRecord& record) {
    database_->run("UPDATE objects SET clear = ?, sealed = ?, checksum = ? WHERE id = ?",
                   {record.clear, record.sealed, record.checksum, record.id});
}

void Store::Transaction::remove_object(std::int64_t id) { database_->run("DELETE FROM objects WHERE id = ?", {id}); }

} // namespace clhsm::emulator
