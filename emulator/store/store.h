// The file in CLHSM_HOME. Records arrive here already sealed. docs/store.md gives the format.
#pragma once

#include "emulator/store/database.h"
#include "emulator/store/records.h"

#include <atomic>
#include <mutex>

namespace clhsm::emulator {

constexpr std::uint64_t store_format_version = 1;

class Store {
public:
    enum class Access { read, write };
    enum class Patience { wait, give_up }; // giving up throws StoreIsBusy

    // Everything done through one of these happens at once, or not at all.
    class Transaction {
    public:
        // Until something is written there is no file, and a reader sees an empty store.
        Transaction(Store& store, Access access, Patience patience = Patience::wait);
        Transaction(const Transaction&) = delete;
        Transaction& operator=(const Transaction&) = delete;
        ~Transaction();

        void commit();

        // Deleted ones too.
        std::map<CK_SLOT_ID, PartitionRecord> partitions();
        std::optional<PartitionRecord> partition(CK_SLOT_ID slot);
        void put_partition(CK_SLOT_ID slot, const PartitionRecord& record);

        // A record's bytes last only as long as the visit.
        using ObjectVisitor = std::function<void(const ObjectRecord&)>;
        void each_object(CK_SLOT_ID slot, const ObjectVisitor& visit);
        void each_object_after(CK_SLOT_ID slot, std::uint64_t generation, const ObjectVisitor& visit);
        void visit_object(CK_SLOT_ID slot, std::uint64_t id, const ObjectVisitor& visit);
        void put_object(CK_SLOT_ID slot, const ObjectRecord& record);
        void remove_object(CK_SLOT_ID slot, std::uint64_t id);
        void remove_objects(CK_SLOT_ID slot);

        void each_entry_after(CK_SLOT_ID slot, std::uint64_t sequence,
                              const std::function<void(const AuditEntry&)>& visit);
        void put_entry(CK_SLOT_ID slot, const AuditEntry& entry);

        [[noreturn]] void throw_damaged(const std::string& how) const { database_->throw_damaged(how); }

    private:
        PartitionRecord read_partition(const Database::Row& row) const;

        std::unique_lock<std::mutex> lock_;
        Database* database_ = nullptr;
        bool is_open_ = false;
    };

    explicit Store(const std::filesystem::path& home);
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    ~Store();

    // A number that every write by any process changes. It takes no lock.
    std::uint32_t stamp() const;

    // While this file is there, the store is a copy of a primary's, and takes no change of keys, PINs or policy.
    std::filesystem::path follower_mark() const { return path_.parent_path() / "following"; }

    // Held for every transaction in the process. Whoever forks takes it first, so that no child inherits SQLite's
    // record of a file lock that only the parent holds.
    static std::mutex& gate();

private:
    Database* open(Access access);
    void create_file() const;
    void watch_file();

    std::filesystem::path path_;
    std::optional<Database> database_;
    std::pair<std::uint64_t, std::uint64_t> identity_; // the open file's device and inode
    std::atomic<int> watched_{-1};
};

} // namespace clhsm::emulator
