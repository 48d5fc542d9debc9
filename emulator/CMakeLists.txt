find_package(SQLite3 3.35 REQUIRED)

add_library(clhsm_emulator STATIC
    hsm.cpp
    mechanisms/ecdh.cpp
    mechanisms/ecdsa.cpp
    mechanisms/ecies.cpp
    mechanisms/key_making.cpp
    mechanisms/mechanism.cpp
    objects/attributes.cpp
    objects/keys.cpp
    objects/object.cpp
    objects/object_table.cpp
    objects/rules.cpp
    partition_access.cpp
    partition_objects.cpp
    session.cpp
    single_call.cpp
    store/database.cpp
    store/object_codec.cpp
    store/seal.cpp
    store/store.cpp)
target_link_libraries(clhsm_emulator PUBLIC clhsm_headers clhsm_host PRIVATE SQLite::SQLite3)
