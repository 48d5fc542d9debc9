#include "emulator/store/store.h"

#include "emulator/audit/syslog.h"
#include "emulator/store/schema.h"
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
                               "; PRAGMA user_version = " + std::to_string(store_format_version) + ";" + first_schema +
                               third_schema;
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

bool Store::Transaction::try_begin(Access access) try {
    database_ = nullptr;
    database_ = store_.open(access);
    if (database_ == nullptr) return true;
    database_->set_patience({});
    database_->run(access == Access::write || access == Access::probe ? "BEGIN IMMEDIATE" : "BEGIN", {});
    const ScopeExit undo([&] {
        if (!is_open_) database_->roll_back();
    });
    // A reader gets its lock only with this first read.
    is_earlier_format_ = database_->number("PRAGMA user_version") < store_format_version;
    if (is_earlier_format_ && access == Access::write) migrate();
    return is_open_ = true;
} catch (const StoreIsBusy&) {
    lock_.unlock();
    return false;
}

// It waits for other processes outside the gate, so that it holds up no other thread. SQLite's own handler would also
// back off to 100 ms, and then lose every turn to those that have waited less.
Store::Transaction::Transaction(Store& store, Access access, Patience patience)
    : store_(store), lock_(gate(), std::defer_lock) {
    const auto longest = patience == Patience::wait ? store.longest_wait() : std::chrono::milliseconds();
    if (!keep_trying(longest, std::chrono::milliseconds(1), [&] { return take_gate(patience) && try_begin(access); }))
        throw StoreIsBusy(store.busy_code());
    if (database_ != nullptr) database_->set_patience(longest); // a commit waits for readers
    wait_for_gate = wait_for_holder(access);
}

Store::Transaction::~Transaction() {
    if (is_open_) database_->roll_back();
    wait_for_gate = wait_for_brief_holder;
}

// It holds only if the transaction is committed.
void Store::Transaction::migrate() {
    database_->script(("PRAGMA user_version = " + std::to_string(store_format_version) + ";" + third_schema).c_str());
    is_earlier_format_ = false;
    for (const auto& entry : partitions()) add_states(entry.first, states_in_log(entry.first));
}

void Store::Transaction::commit() {
    database_->run("COMMIT", {});
    is_open_ = false;
    send_to_syslog(store_.home(), announced_);
}

void Store::Transaction::throw_damaged(const std::string& how) const {
    database_->throw_damaged(
        how, "other partitions go on working; run `clhsm partition delete` on this one, and then `clhsm restore`");
}

} // namespace clhsm::emulator
