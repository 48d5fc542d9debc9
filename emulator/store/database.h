// As much of SQLite as the store needs, with owned handles and errors as exceptions.
#pragma once

#include "support/bytes.h"

#include <filesystem>
#include <functional>
#include <string>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace clhsm::emulator {

class Database {
public:
    using Value = std::variant<std::int64_t, ByteView>;

    class Row {
    public:
        explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
        std::int64_t integer(int column) const;
        Bytes bytes(int column) const;

    private:
        sqlite3_stmt* statement_;
    };

    // The file must exist.
    explicit Database(std::filesystem::path path);

    // Statements with no values.
    void script(const char* sql);
    // One statement. Values are only ever bound, never written into it.
    void run(const char* sql, std::initializer_list<Value> values,
             const std::function<void(const Row&)>& each_row = {});
    // The first column of the last row, or 0.
    std::int64_t integer(const char* sql, std::initializer_list<Value> values = {});
    void roll_back() noexcept;

    [[noreturn]] void throw_damaged(const std::string& how) const;

private:
    void check(int code) const;

    std::filesystem::path path_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

} // namespace clhsm::emulator
