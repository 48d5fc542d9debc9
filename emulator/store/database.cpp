#include "emulator/store/database.h"

#include "support/handles.h"
#include "support/text.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

namespace clhsm::emulator {

std::uint64_t Database::Row::number(int column) const {
    return static_cast<std::uint64_t>(sqlite3_column_int64(statement_, column));
}

ByteView Database::Row::bytes(int column) const {
    const auto* start = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_, column));
    return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(std::filesystem::path path, CK_RV busy_code)
    : path_(std::move(path)), busy_code_(busy_code), connection_(nullptr, sqlite3_close) {
    sqlite3* connection = nullptr;
    const int code = sqlite3_open_v2(path_.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(connection);
    check(code);
    // A rollback journal holds no lock between transactions, which makes a fork safe. EXTRA also syncs the
    // directory, so an acknowledged key survives a power cut.
    script(
        "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF;"
        "PRAGMA cell_size_check = ON");
}

Bytes Database::image_of(const char* sql) {
    Database empty(":memory:");
    empty.script(sql);
    sqlite3_int64 size = 0;
    const Handle<std::uint8_t, sqlite3_free> image(sqlite3_serialize(empty.connection_.get(), "main", &size, 0));
    if (!image) throw std::bad_alloc();
    return {image.get(), image.get() + size};
}

void Database::forget_pages() { sqlite3_db_release_memory(connection_.get()); }

void Database::set_patience(std::chrono::milliseconds patience) {
    check(sqlite3_busy_timeout(connection_.get(), static_cast<int>(patience.count())));
}

void Database::script(const char* sql) { check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr)); }

void Database::run(const char* sql, std::initializer_list<Value> values,
                   const std::function<void(const Row&)>& each_row) {
    auto& statement = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
    sqlite3_stmt* prepared = statement.get();
    if (prepared == nullptr) {
        check(sqlite3_prepare_v2(connection_.get(), sql, -1, &prepared, nullptr));
        statement.reset(prepared);
    }
    const ScopeExit reset([&] { sqlite3_reset(prepared); });

    int index = 1;
    for (const Value& value : values) {
        // A null pointer would bind NULL.
        if (const auto* bytes = std::get_if<ByteView>(&value)) {
            const void* start = bytes->empty() ? static_cast<const void*>("") : bytes->data();
            check(sqlite3_bind_blob64(prepared, index++, start, bytes->size(), nullptr));
        } else if (const auto* text = std::get_if<std::string_view>(&value)) {
            const char* start = text->empty() ? "" : text->data();
            check(sqlite3_bind_text64(prepared, index++, start, text->size(), nullptr, SQLITE_UTF8));
        } else {
            check(sqlite3_bind_int64(prepared, index++, static_cast<std::int64_t>(std::get<std::uint64_t>(value))));
        }
    }
    int code = sqlite3_step(prepared);
    for (; code == SQLITE_ROW; code = sqlite3_step(prepared)) {
        if (each_row) each_row(Row(prepared));
    }
    check(code);
}

std::uint64_t Database::number(const char* sql, std::initializer_list<Value> values) {
    std::uint64_t result = 0;
    run(sql, values, [&](const Row& row) { result = row.number(0); });
    return result;
}

void Database::roll_back() noexcept {
    // This fails only where SQLite has rolled back by itself.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::throw_damaged(const std::string& how, const char* remedy) const {
    throw Error(CKR_DEVICE_ERROR, "the store " + in_quotes(path_.string()) + " is damaged: " + how + "; " + remedy);
}

// SQLite's roll-back loses the cause of a failed write, so this tries one.
bool Database::has_no_room() const {
    const int probe = ::open(path_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (probe < 0) return errno == ENOSPC || errno == EDQUOT;
    const ScopeExit close_probe([&] { close(probe); });
    constexpr off_t some_pages = 65536;
    std::error_code ignored;
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur < std::filesystem::file_size(path_, ignored) + some_pages)
        return true;
    const int cause = posix_fallocate(probe, 0, some_pages);
    return cause == ENOSPC || cause == EDQUOT;
}

void Database::check(int code) const {
    if (code == SQLITE_OK || code == SQLITE_DONE) return;
    if (code == SQLITE_NOMEM) throw std::bad_alloc();
    if (code == SQLITE_BUSY) throw StoreIsBusy(busy_code_);
    const std::string reason = printable(sqlite3_errmsg(connection_.get()));
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR || code == SQLITE_CONSTRAINT)
        throw_damaged(reason);
    const int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(connection_.get()) : 0;
    const bool is_full = code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG ||
                         (code == SQLITE_IOERR && has_no_room());
    const bool is_read_only = code == SQLITE_READONLY || cause == EROFS;
    const CK_RV result = is_full ? CKR_DEVICE_MEMORY : is_read_only ? CKR_TOKEN_WRITE_PROTECTED : CKR_DEVICE_ERROR;
    throw Error(result, "the store " + in_quotes(path_.string()) +
                            " cannot be used: " + (is_full ? "the disk is full" : reason));
}

} // namespace clhsm::emulator
