// The store's tables. docs/internals/store.md explains them.
#pragma once

namespace clhsm::emulator {

constexpr const char* first_schema = R"sql(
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

// What format 3 adds.
constexpr const char* third_schema = R"sql(
    CREATE INDEX events ON audit (slot, event);
    CREATE TABLE states (slot INTEGER, place INTEGER, id INTEGER NOT NULL, PRIMARY KEY (slot, place)) WITHOUT ROWID;
    CREATE TABLE uses (
        slot INTEGER, object INTEGER, ouid BLOB, key_id INTEGER, result INTEGER, counter INTEGER,
        count INTEGER NOT NULL, last INTEGER NOT NULL, PRIMARY KEY (slot, object, ouid, key_id, result, counter))
        WITHOUT ROWID;
)sql";

} // namespace clhsm::emulator
