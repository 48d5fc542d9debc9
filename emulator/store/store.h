// The records in CLHSM_HOME. They arrive here already sealed. docs/store.md gives the format.
#pragma once

#include "emulator/error.h"
#include "emulator/store/database.h"
#include "emulator/store/seal.h"

#include <mutex>

namespace clhsm::emulator {

constexpr std::int64_t store_format_version = 1;

struct PartitionRecord {
    Bytes label;
    Bytes serial;                // new each time the partition is initialised, and so is its key
    std::int64_t generation = 0; // counts changes, so that other processes know when to read it again
};

struct ObjectRecord {
    std::int64_t id = 0; // never used twice
    Bytes clear;
    Bytes sealed;
    Bytes checksum;
};

class Store {
public:
    enum class Access { read, write };

    // Everything done through one of these happens at once, or not at all.
    class Transaction {
    public:
        // Until something is written there is no file, and a reader sees an empty store.
        Transaction(Store& store, Access access);
        Transaction(const Transaction&) = delete;
        Transaction& operator=(const Transaction&) = delete;
        ~Transaction();

        void commit();

        std::vector<CK_SLOT_ID> slots();
        std::optional<PartitionRecord> partition(CK_SLOT_ID slot);
        // Replaces the partition, and removes its credentials and objects.
        void reset_partition(CK_SLOT_ID slot, const PartitionRecord& record);
        std::int64_t advance_generation(CK_SLOT_ID slot);

        std::optional<Credential> credential(CK_SLOT_ID slot, CK_USER_TYPE role);
        void put_credential(CK_SLOT_ID slot, CK_USER_TYPE role, const Credential& credential);

        std::vector<ObjectRecord> objects(CK_SLOT_ID slot);
        // Adds an empty record, since sealing needs the id.
        std::int64_t reserve_object(CK_SLOT_ID slot);
        void put_object(const ObjectRecord& record);
        void remove_object(std::int64_t id);

        [[noreturn]] void throw_damaged(const std::string& how) const { database_->throw_damaged(how); }

    private:
        std::unique_lock<std::mutex> lock_;
        Database* database_;
        bool committed_ = false;
    };

    explicit Store(const std::filesystem::path& home);

    // Held for every transaction in the process. Whoever forks takes it first, so that no child inherits SQLite's
    // record of a file lock that only the parent holds.
    static std::mutex& gate();

private:
    Database* open(Access access);
    void create_file() const;

    std::filesystem::path path_;
    std::optional<Database> database_;
};

} // namespace clhsm::emulator
