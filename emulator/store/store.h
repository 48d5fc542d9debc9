// The file in CLHSM_HOME. Records arrive here already sealed. docs/internals/store.md gives the format.
#pragma once

#include "emulator/store/database.h"
#include "emulator/store/file_watch.h"
#include "emulator/store/records.h"
#include "host/threads/clock.h"

#include <mutex>

namespace clhsm::emulator {

constexpr std::uint64_t store_format_version = 3;

class Store {
public:
    // A scan is a read that may take long. A probe takes the lock for writing, and writes nothing.
    enum class Access { read, scan, probe, write };
    // Each throws StoreIsBusy in the end. The second waits for this process's threads, but not for another process.
    // The third waits only for those of them that will soon be done.
    enum class Patience { wait, try_once, give_up };
    // The clients of a served store can go elsewhere, so it waits for a second and not a minute, and then gives
    // CKR_CLHSM_BUSY. Its server must keep the partitions fresh, and call note_health.
    enum class Mode { embedded, served };

    // Everything done through one of these happens at once, or not at all.
    class Transaction {
    public:
        // Until something is written there is no file, and a reader sees an empty store.
        Transaction(Store& store, Access access, Patience patience = Patience::wait);
        Transaction(const Transaction&) = delete;
        Transaction& operator=(const Transaction&) = delete;
        ~Transaction();

        void commit();

        // Deleted and damaged ones too.
        std::map<CK_SLOT_ID, PartitionRecord> partitions();
        std::optional<PartitionRecord> partition_as_found(CK_SLOT_ID slot);
        // Throws if it is damaged.
        std::optional<PartitionRecord> partition(CK_SLOT_ID slot);
        void put_partition(CK_SLOT_ID slot, const PartitionRecord& record);

        // A record's bytes last only as long as the visit.
        using ObjectVisitor = std::function<void(const ObjectRecord&)>;
        void each_object(CK_SLOT_ID slot, const ObjectVisitor& visit);
        void each_object_after(CK_SLOT_ID slot, std::uint64_t generation, const ObjectVisitor& visit);
        void visit_object(CK_SLOT_ID slot, std::uint64_t id, const ObjectVisitor& visit);
        std::uint64_t count_objects(CK_SLOT_ID slot);
        void put_object(CK_SLOT_ID slot, const ObjectRecord& record);
        void remove_object(CK_SLOT_ID slot, std::uint64_t id);
        void remove_objects(CK_SLOT_ID slot);

        // Those with a sequence number above `after`, and up to `until`.
        using EntryVisitor = std::function<void(const AuditEntry&)>;
        void each_entry(ChainId chain, std::uint64_t after, std::uint64_t until, const EntryVisitor& visit);
        // In all of a partition's chains.
        void each_event(CK_SLOT_ID slot, std::string_view event, const EntryVisitor& visit);
        void put_entry(ChainId chain, const AuditEntry& entry);
        // For a new entry of the store's own, which goes to syslog at the commit.
        void announce(CK_SLOT_ID slot, const AuditEntry& entry) { announced_.emplace_back(slot, entry); }
        void remove_entries(ChainId chain);
        void move_entries(ChainId from, ChainId to);
        // It leaves those by which a key's duty or an erased partition is known.
        void prune_entries(ChainId chain, std::uint64_t until);

        // From that place in the list, which is counted from 1.
        std::vector<StateId> states_from(CK_SLOT_ID slot, std::uint64_t place);
        std::optional<StateId> latest_state(CK_SLOT_ID slot);
        void add_states(CK_SLOT_ID slot, std::span<const StateId> states);

        std::vector<KeyUses> key_uses(CK_SLOT_ID slot);
        // What the store has for that subject and counter.
        std::uint64_t count_of(CK_SLOT_ID slot, const KeyUses& uses);
        bool has_key_of(CK_SLOT_ID slot, const KeyUses& uses);
        // These leave out those of a key that is not there. The second keeps the greater count.
        void add_key_uses(CK_SLOT_ID slot, const KeyUses& uses);
        void merge_key_uses(CK_SLOT_ID slot, const KeyUses& uses);

        // For damage that is confined to one partition.
        [[noreturn]] void throw_damaged(const std::string& how) const;

    private:
        bool take_gate(Patience patience);
        bool try_begin(Access access);
        void migrate();
        std::vector<StateId> states_in_log(CK_SLOT_ID slot);

        Store& store_;
        std::unique_lock<std::mutex> lock_;
        Database* database_ = nullptr;
        bool is_open_ = false;
        bool is_earlier_format_ = true; // or there is no file
        std::vector<std::pair<CK_SLOT_ID, AuditEntry>> announced_;
    };

    explicit Store(const std::filesystem::path& home, Mode mode = Mode::embedded);
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    ~Store();

    // A number that changes with the file, whoever writes or replaces it. It may also change by itself.
    std::uint64_t stamp() const { return watch_.stamp(); }

    std::filesystem::path home() const { return path_.parent_path(); }
    bool is_served() const { return mode_ == Mode::served; }
    // While another process has it stuck, no one waits for it.
    void note_health(bool is_stuck, host::Clock::time_point last_readable);
    bool is_stuck() const { return is_stuck_; }
    host::Clock::time_point last_readable() const { return last_readable_; }

    // Counts the changes with which this process has stored a duty.
    std::atomic<std::uint64_t> own_duties{0};

    // Adds to a role's wrong PINs that could not be written, and returns them. A later generation has none.
    std::uint64_t unsaved_failures(CK_SLOT_ID slot, CK_USER_TYPE role, std::uint64_t generation, std::uint64_t more);
    void forget_unsaved_failures(CK_SLOT_ID slot, CK_USER_TYPE role);

    // While this file is there, the store may not be its group's newest, and takes no change of keys, PINs or policy.
    std::filesystem::path follower_mark() const { return home() / "following"; }
    bool is_follower() const;
    // Throws CKR_TOKEN_WRITE_PROTECTED.
    void refuse_if_follower() const;

    // Held for every transaction in the process. Whoever forks takes it first, so that no child inherits SQLite's
    // record of a file lock that only the parent holds.
    static std::mutex& gate();

private:
    Database* open(Access access);
    void create_file() const;
    CK_RV busy_code() const { return is_served() ? CKR_CLHSM_BUSY : CKR_DEVICE_ERROR; }
    std::chrono::milliseconds longest_wait() const;

    std::filesystem::path path_;
    Mode mode_;
    std::atomic<bool> is_stuck_{false};
    std::atomic<host::Clock::time_point> last_readable_{};
    std::optional<Database> database_;
    std::pair<std::uint64_t, std::uint64_t> identity_; // the open file's device and inode
    timespec last_change_{};
    FileWatch watch_{path_};
    std::map<std::pair<CK_SLOT_ID, CK_USER_TYPE>, std::pair<std::uint64_t, std::uint64_t>> unsaved_failures_;
};

} // namespace clhsm::emulator
