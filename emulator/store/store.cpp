#include "emulator/store/store.h"

#include "support/handles.h"
#include "support/paths.h"
#include "support/patience.h"
#include "support/whole_file.h"

namespace clhsm::emulator {
namespace {

constexpr std::uint64_t application_id = 0x636c6873; // "clhs"

// How long a thread in a hurry waits for the gate, by what its holder does. A writer waits for the disk.
constexpr std::chrono::milliseconds wait_for_brief_holder{1000};
std::atomic<std::chrono::milliseconds> wait_for_gate{wait_for_brief_holder};

std::chrono::milliseconds wait_for_holder(Store::Access access) {
    if (access == Store::Access::write) return {};
    return access == Store::Access::scan ? std::chrono::milliseconds(2) : wait_for_brief_holder;
}

constexpr const char* schema = R"sql(
    CREATE TABLE partitions (slot INTEGER PRIMARY KEY, record BLOB NOT NULL, checksum BLOB NOT NULL);
    CREATE TABLE objects (
        slot INTEGER, id INTEGER, generation INTEGER NOT NULL, clear BLOB NOT NULL, sealed BLOB NOT NULL,
        checksum BLOB NOT NULL, PRIMARY KEY (slot, id)) WITHOUT ROWID;
    CREATE INDEX changes ON objects (slot, generation);
    CREATE TABLE audit (
        slot INTEGER, sequence INTEGER, time INTEGER NOT NULL, role TEXT NOT NULL, event TEXT NOT NULL,
        detail TEXT NOT NULL, sealed_detail BLOB NOT NULL, hash BLOB NOT NULL, PRIMARY KEY (slot, sequence))
        WITHOUT ROWID;
)sql";

Digest partition_checksum(CK_SLOT_ID slot, ByteView record) {
    return digest_of({bytes_of("clhsm partition"), bytes_of_value(slot), record});
}

std::function<void(const Database::Row&)> as_objects(const Store::Transaction::ObjectVisitor& visit) {
    return [&](const Database::Row& row) {
        visit({row.number(0), row.number(1), row.bytes(2), row.bytes(3), row.bytes(4)});
    };
}

std::function<void(const Database::Row&)> as_entries(const std::function<void(const AuditEntry&)>& visit) {
    return [&](const Database::Row& row) {
        visit({row.number(0), row.number(1), row.text(2), row.text(3), row.text(4), to_bytes(row.bytes(5)),
               to_bytes(row.bytes(6))});
    };
}

PartitionRecord damaged_record(CK_SLOT_ID slot, std::string_view label) {
    PartitionRecord record;
    const bool is_label = !label.empty() && label.size() <= sizeof CK_TOKEN_INFO::label && is_printable_utf8(label);
    record.label = to_bytes(bytes_of(is_label ? std::string(label) : "damaged-" + std::to_string(slot)));
    record.is_damaged = true;
    return record;
}

PartitionRecord read_partition(const Database::Row& row) {
    FieldReader fields(row.bytes(1));
    PartitionRecord record = PartitionRecord::read(fields);
    const bool is_whole =
        fields.was_whole() && same_bytes(row.bytes(2), partition_checksum(row.number(0), row.bytes(1)));
    return is_whole ? record : damaged_record(row.number(0), text_of(record.label));
}

[[noreturn]] void throw_unusable(const std::filesystem::path& path, const std::error_code& error) {
    throw Error(error == std::errc::no_space_on_device ? CKR_DEVICE_MEMORY : CKR_DEVICE_ERROR,
                "the store " + in_quotes(path.string()) + " cannot be used: " + error.message());
}

void check_format(Database& database, const std::filesystem::path& path) {
    if (database.number("PRAGMA application_id") != application_id)
        database.throw_damaged("it is empty, or no clhsm store");
    const std::uint64_t version = database.number("PRAGMA user_version");
    if (version == 0 || version > store_format_version) {
        throw Error(CKR_TOKEN_NOT_RECOGNIZED, "the store " + in_quotes(path.string()) + " has format version " +
                                                  std::to_string(version) + ", and this clhsm reads up to version " +
                                                  std::to_string(store_format_version));
    }
}

} // namespace

// The path is made absolute now, because a daemon changes its directory later.
Store::Store(const std::filesystem::path& home, Mode mode)
    : path_(std::filesystem::absolute(home) / "store.db"), mode_(mode) {}

Store::~Store() {
    const std::lock_guard lock(gate());
    database_.reset();
    watch_.close();
}

std::mutex& Store::gate() {
    static const Immortal<std::mutex> mutex;
    return *mutex;
}

bool Store::is_follower() const {
    std::error_code ignored;
    return std::filesystem::exists(follower_mark(), ignored);
}

void Store::refuse_if_follower() const {
    require(
        !is_follower(), CKR_TOKEN_WRITE_PROTECTED,
        "this member follows a primary, or may be behind its group; keys, PINs, policies and clients are changed on "
        "the primary");
}

void Store::note_health(bool is_stuck, host::Clock::time_point last_readable) {
    is_stuck_ = is_stuck;
    last_readable_ = last_readable;
}

std::chrono::milliseconds Store::longest_wait() const {
    return std::chrono::seconds(is_stuck_ ? 0 : is_served() ? 1 : 60);
}

std::uint64_t Store::unsaved_failures(CK_SLOT_ID slot, CK_USER_TYPE role, std::uint64_t generation,
                                      std::uint64_t more) {
    const std::lock_guard lock(gate());
    auto& [since, count] = unsaved_failures_[{slot, role}];
    if (std::exchange(since, generation) != generation) count = 0;
    return count += more;
}

void Store::forget_unsaved_failures(CK_SLOT_ID slot, CK_USER_TYPE role) {
    const std::lock_guard lock(gate());
    unsaved_failures_.erase({slot, role});
}

Database* Store::open(Access access) {
    struct stat file {};
    if (stat(path_.c_str(), &file) != 0) {
        if (errno != ENOENT) throw_unusable(path_, {errno, std::generic_category()});
        if (database_) database_->throw_damaged("it has been removed");
        if (access != Access::write) return nullptr;
        create_file();
        return open(Access::read);
    }
    // An operator may have moved another file into its place.
    const std::pair<std::uint64_t, std::uint64_t> identity{file.st_dev, file.st_ino};
    const timespec before = std::exchange(last_change_, file.st_ctim);
    if (!database_ || identity != identity_) {
        Database database(path_, busy_code());
        check_format(database, path_);
        if (!watch_.open()) throw_unusable(path_, {errno, std::generic_category()});
        identity_ = identity;
        database_.emplace(std::move(database));
    } else if (before.tv_sec != last_change_.tv_sec || before.tv_nsec != last_change_.tv_nsec) {
        // One that was copied over it may have the same change counter, by which SQLite trusts its cache.
        database_->forget_pages();
    }
    watch_.read_mode();
    return &*database_;
}

// The file gets its name only once it is whole, so an empty or short store always means damage.
void Store::create_file() const {
    if (const std::error_code error = make_private_directory(path_.parent_path())) throw_unusable(path_, error);
    const std::string script = "PRAGMA application_id = " + std::to_string(application_id) +
                               "; PRAGMA user_version = " + std::to_string(store_format_version) + ";" + schema;
    try {
        write_whole_file(path_, Database::image_of(script.c_str()), IfPresent::keep);
    } catch (const std::system_error& error) {
        throw_unusable(path_, error.code());
    }
}

bool Store::Transaction::take_gate(Patience patience) {
    if (patience != Patience::give_up) {
        lock_.lock();
    } else {
        const host::Clock::time_point start = host::Clock::now();
        keep_trying(wait_for_brief_holder, std::chrono::microseconds(20),
                    [&] { return lock_.try_lock() || host::Clock::now() - start >= wait_for_gate.load(); });
    }
    return lock_.owns_lock();
}

bool Store::Transaction::try_begin(Store& store, Access access) try {
    database_ = nullptr;
    database_ = store.open(access);
    if (database_ == nullptr) return true;
    database_->set_patience({});
    database_->run(access == Access::write || access == Access::probe ? "BEGIN IMMEDIATE" : "BEGIN", {});
    const ScopeExit undo([&] {
        if (!is_open_) database_->roll_back();
    });
    database_->run("PRAGMA schema_version", {}); // a reader gets its lock only with its first read
    return is_open_ = true;
} catch (const StoreIsBusy&) {
    lock_.unlock();
    return false;
}

// It waits for other processes outside the gate, so that it holds up no other thread. SQLite's own handler would also
// back off to 100 ms, and then lose every turn to those that have waited less.
Store::Transaction::Transaction(Store& store, Access access, Patience patience) : lock_(gate(), std::defer_lock) {
    const auto longest = patience == Patience::wait ? store.longest_wait() : std::chrono::milliseconds();
    if (!keep_trying(longest, std::chrono::milliseconds(1),
                     [&] { return take_gate(patience) && try_begin(store, access); }))
        throw StoreIsBusy(store.busy_code());
    if (database_ != nullptr) database_->set_patience(longest); // a commit waits for readers
    wait_for_gate = wait_for_holder(access);
}

Store::Transaction::~Transaction() {
    if (is_open_) database_->roll_back();
    wait_for_gate = wait_for_brief_holder;
}

void Store::Transaction::commit() {
    // Format 2 only adds to format 1, so this is all that a migration takes.
    if (database_->number("PRAGMA user_version") < store_format_version)
        database_->script(("PRAGMA user_version = " + std::to_string(store_format_version)).c_str());
    database_->run("COMMIT", {});
    is_open_ = false;
}

void Store::Transaction::throw_damaged(const std::string& how) const {
    database_->throw_damaged(
        how, "other partitions go on working; run `clhsm partition delete` on this one, and then `clhsm restore`");
}

std::map<CK_SLOT_ID, PartitionRecord> Store::Transaction::partitions() {
    std::map<CK_SLOT_ID, PartitionRecord> found;
    if (database_ == nullptr) return found;
    database_->run("SELECT slot, record, checksum FROM partitions", {},
                   [&](const Database::Row& row) { found.emplace(row.number(0), read_partition(row)); });

    // Every partition has a log, so a log without one shows that its row was removed.
    for (std::optional<CK_SLOT_ID> from = 0; from;) {
        const CK_SLOT_ID least = std::exchange(from, std::nullopt).value_or(0);
        database_->run("SELECT slot FROM audit WHERE slot >= ? ORDER BY slot LIMIT 1", {least},
                       [&](const Database::Row& row) {
                           const CK_SLOT_ID slot = row.number(0);
                           if (slot < least) database_->throw_damaged("the audit log is out of order");
                           if (!found.contains(slot)) found.emplace(slot, damaged_record(slot, {}));
                           from = slot + 1;
                       });
    }
    return found;
}

std::optional<PartitionRecord> Store::Transaction::partition_as_found(CK_SLOT_ID slot) {
    std::optional<PartitionRecord> found;
    if (database_ == nullptr) return found;
    database_->run("SELECT slot, record, checksum FROM partitions WHERE slot = ?", {slot},
                   [&](const Database::Row& row) { found = read_partition(row); });
    if (!found && database_->number("SELECT 1 FROM audit WHERE slot = ? LIMIT 1", {slot}) == 1)
        return damaged_record(slot, {});
    return found;
}

std::optional<PartitionRecord> Store::Transaction::partition(CK_SLOT_ID slot) {
    std::optional<PartitionRecord> found = partition_as_found(slot);
    if (found && found->is_damaged)
        throw_damaged("the record of slot " + std::to_string(slot) + " has been changed or removed");
    return found;
}

void Store::Transaction::put_partition(CK_SLOT_ID slot, const PartitionRecord& record) {
    FieldWriter fields;
    record.write(fields);
    database_->run("REPLACE INTO partitions VALUES (?, ?, ?)",
                   {slot, fields.result(), partition_checksum(slot, fields.result())});
}

void Store::Transaction::each_object(CK_SLOT_ID slot, const ObjectVisitor& visit) {
    database_->run("SELECT id, generation, clear, sealed, checksum FROM objects WHERE slot = ? ORDER BY id", {slot},
                   as_objects(visit));
}

void Store::Transaction::each_object_after(CK_SLOT_ID slot, std::uint64_t generation, const ObjectVisitor& visit) {
    database_->run(
        "SELECT id, generation, clear, sealed, checksum FROM objects INDEXED BY changes "
        "WHERE slot = ? AND generation > ?",
        {slot, generation}, as_objects(visit));
}

void Store::Transaction::visit_object(CK_SLOT_ID slot, std::uint64_t id, const ObjectVisitor& visit) {
    database_->run("SELECT id, generation, clear, sealed, checksum FROM objects WHERE slot = ? AND id = ?", {slot, id},
                   as_objects(visit));
}

std::uint64_t Store::Transaction::count_objects(CK_SLOT_ID slot) {
    return database_->number("SELECT count(*) FROM objects INDEXED BY changes WHERE slot = ?", {slot});
}

void Store::Transaction::put_object(CK_SLOT_ID slot, const ObjectRecord& record) {
    database_->run("REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?)",
                   {slot, record.id, record.generation, record.clear, record.sealed, record.checksum});
}

void Store::Transaction::remove_object(CK_SLOT_ID slot, std::uint64_t id) {
    database_->run("DELETE FROM objects WHERE slot = ? AND id = ?", {slot, id});
}

void Store::Transaction::remove_objects(CK_SLOT_ID slot) {
    database_->run("DELETE FROM objects WHERE slot = ?", {slot});
}

void Store::Transaction::each_entry_after(CK_SLOT_ID slot, std::uint64_t sequence,
                                          const std::function<void(const AuditEntry&)>& visit) {
    database_->run(
        "SELECT sequence, time, role, event, detail, sealed_detail, hash FROM audit "
        "WHERE slot = ? AND sequence > ? ORDER BY sequence",
        {slot, sequence}, as_entries(visit));
}

void Store::Transaction::each_event(CK_SLOT_ID slot, std::string_view event,
                                    const std::function<void(const AuditEntry&)>& visit) {
    database_->run(
        "SELECT sequence, time, role, event, detail, sealed_detail, hash FROM audit "
        "WHERE slot = ? AND event = ? ORDER BY sequence",
        {slot, event}, as_entries(visit));
}

// A forged entry past the log's end must not be able to block a write, so it is replaced.
void Store::Transaction::put_entry(CK_SLOT_ID slot, const AuditEntry& entry) {
    database_->run("REPLACE INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                   {slot, entry.sequence, entry.time, std::string_view(entry.role), std::string_view(entry.event),
                    std::string_view(entry.detail), entry.sealed_detail, entry.hash});
}

} // namespace clhsm::emulator
