#include "emulator/store/database.h"

#include "emulator/error.h"
#include "support/handles.h"
#include "support/text.h"

#include <sqlite3.h>

namespace clhsm::emulator {
namespace {

// Other processes hold the store for a few milliseconds at a time.
constexpr int busy_timeout_ms = 30000;

} // namespace

std::int64_t Database::Row::integer(int column) const { return sqlite3_column_int64(statement_, column); }

Bytes Database::Row::bytes(int column) const {
    const auto* start = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_, column));
    return {start, start + sqlite3_column_bytes(statement_, column)};
}

Database::Database(std::filesystem::path path) : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
    sqlite3* connection = nullptr;
    const int code = sqlite3_open_v2(path_.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
    connection_.reset(connection);
    check(code);
    check(sqlite3_busy_timeout(connection, busy_timeout_ms));
    // A rollback journal holds no lock between transactions, which makes a fork safe. EXTRA also syncs the
    // directory, so an acknowledged key survives a power cut.
    script("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF");
}

void Database::script(const char* sql) { check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr)); }

void Database::run(const char* sql, std::initializer_list<Value> values,
                   const std::function<void(const Row&)>& each_row) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql, -1, &prepared, nullptr));
    const Handle<sqlite3_stmt, sqlite3_finalize> statement(prepared);

    int index = 1;
    for (const Value& value : values) {
        if (const auto* bytes = std::get_if<ByteView>(&value)) {
            // A null pointer would bind NULL.
            const void* start = bytes->empty() ? static_cast<const void*>("") : bytes->data();
            check(sqlite3_bind_blob64(prepared, index++, start, bytes->size(), nullptr));
        } else {
            check(sqlite3_bind_int64(prepared, index++, std::get<std::int64_t>(value)));
        }
    }
    int code = sqlite3_step(prepared);
    for (; code == SQLITE_ROW; code = sqlite3_step(prepared)) {
        if (each_row) each_row(Row(prepared));
    }
    check(code);
}

std::int64_t Database::integer(const char* sql, std::initializer_list<Value> values) {
    std::int64_t result = 0;
    run(sql, values, [&](const Row& row) { result = row.integer(0); });
    return result;
}

void Database::roll_back() noexcept {
    // This fails only where SQLite has rolled back by itself.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::throw_damaged(const std::string& how) const {
    throw Error(CKR_DEVICE_ERROR, "the store " + in_quotes(path_.string()) + " is damaged: " + how);
}

void Database::check(int code) const {
    if (code == SQLITE_OK || code == SQLITE_DONE) return;
    if (code == SQLITE_NOMEM) throw std::bad_alloc();
    const std::string reason = printable(sqlite3_errmsg(connection_.get()));
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) throw_damaged(reason);
    const CK_RV result = code == SQLITE_FULL       ? CKR_DEVICE_MEMORY
                         : code == SQLITE_READONLY ? CKR_TOKEN_WRITE_PROTECTED
                                                   : CKR_DEVICE_ERROR;
    throw Error(result, "the store " + in_quotes(path_.string()) + " cannot be used: " + reason);
}

} // namespace clhsm::emulator
