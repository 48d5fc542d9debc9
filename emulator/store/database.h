// As much of SQLite as the store needs, with owned handles and errors as exceptions.
#pragma once

#include "emulator/error.h"
#include "support/bytes.h"

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace clhsm::emulator {

// Thrown in place of waiting any longer for another thread or process.
struct StoreIsBusy : Error {
    explicit StoreIsBusy(CK_RV code) : Error(code, "the store is locked by another process") {}
};

class Database {
public:
    using Value = std::variant<std::uint64_t, ByteView, std::string_view>;

    class Row {
    public:
        explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
        std::uint64_t number(int column) const;
        // Valid until the next row.
        ByteView bytes(int column) const;
        std::string text(int column) const { return std::string(text_of(bytes(column))); }

    private:
        sqlite3_stmt* statement_;
    };

    // The file must exist. `busy_code` is that of each StoreIsBusy.
    explicit Database(std::filesystem::path path, CK_RV busy_code = CKR_DEVICE_ERROR);

    // The file that these statements would make of an empty one.
    static Bytes image_of(const char* sql);

    void forget_pages();
    // How long a statement waits for a lock. At first it does not.
    void set_patience(std::chrono::milliseconds patience);
    // Statements with no values.
    void script(const char* sql);
    // One statement, which must be a literal. Values are only ever bound, never written into it.
    void run(const char* sql, std::initializer_list<Value> values,
             const std::function<void(const Row&)>& each_row = {});
    // The first column of the last row, or 0.
    std::uint64_t number(const char* sql, std::initializer_list<Value> values = {});
    void roll_back() noexcept;

    [[noreturn]] void throw_damaged(const std::string& how,
                                    const char* remedy = "move it aside, and run `clhsm restore`") const;

private:
    void check(int code) const;
    bool has_no_room() const;

    std::filesystem::path path_;
    CK_RV busy_code_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
    std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

} // namespace clhsm::emulator
