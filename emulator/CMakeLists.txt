find_package(SQLite3 3.35 REQUIRED)

add_library(clhsm_emulator STATIC
    administration/backup.cpp
    administration/partitions.cpp
    audit/log.cpp
    calls/completion_queue.cpp
    calls/key_use.cpp
    calls/submission.cpp
    calls/task.cpp
    hsm.cpp
    mechanisms/authentication.cpp
    mechanisms/ciphers.cpp
    mechanisms/derivation.cpp
    mechanisms/digests.cpp
    mechanisms/ecies.cpp
    mechanisms/generation.cpp
    mechanisms/given_mechanism.cpp
    mechanisms/key_checks.cpp
    mechanisms/mechanism.cpp
    mechanisms/packets.cpp
    mechanisms/parameters.cpp
    mechanisms/post_quantum.cpp
    mechanisms/rewrapping.cpp
    mechanisms/rsa.cpp
    mechanisms/signatures.cpp
    mechanisms/v2x.cpp
    objects/attributes.cpp
    objects/dates.cpp
    objects/description.cpp
    objects/ec_keys.cpp
    objects/keys.cpp
    objects/object.cpp
    objects/object_table.cpp
    objects/post_quantum_keys.cpp
    objects/rules.cpp
    objects/schema.cpp
    objects/strict.cpp
    partition/failover.cpp
    partition/key_duties.cpp
    partition/meter.cpp
    partition/objects.cpp
    partition/partition.cpp
    partition/shared_objects.cpp
    partition/view.cpp
    replication/history.cpp
    replication/mirror.cpp
    secrecy/duties.cpp
    secrecy/rules.cpp
    sessions/key_making.cpp
    sessions/local_operation.cpp
    sessions/session.cpp
    settings/configuration.cpp
    store/backup_file.cpp
    store/change.cpp
    store/database.cpp
    store/file_watch.cpp
    store/login.cpp
    store/object_codec.cpp
    store/recent_pins.cpp
    store/records.cpp
    store/replica.cpp
    store/seal.cpp
    store/store.cpp
    store/ticket.cpp)
clhsm_precompile(clhsm_emulator)
# Used as headers alone, so that the module needs no more libraries where it runs.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(clhsm_emulator SYSTEM PRIVATE "${TOMLPLUSPLUS_INCLUDE_DIR}")
target_link_libraries(clhsm_emulator PUBLIC clhsm_headers clhsm_host PRIVATE SQLite::SQLite3 ${CMAKE_DL_LIBS})
