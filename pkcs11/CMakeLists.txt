add_library(clhsm_module SHARED
    asynchronous.cpp
    batch.cpp
    entry.cpp
    interfaces.cpp
    lifecycle.cpp
    luna.cpp
    luna_unsupported.cpp
    objects.cpp
    operations.cpp
    sessions.cpp
    slots.cpp
    unsupported.cpp)
target_link_libraries(clhsm_module PUBLIC clhsm_headers PRIVATE clhsm_emulator)
target_compile_definitions(clhsm_module PRIVATE
    CLHSM_VERSION_MAJOR=${PROJECT_VERSION_MAJOR} CLHSM_VERSION_MINOR=${PROJECT_VERSION_MINOR})

# -Bsymbolic keeps the function lists pointing here when the host has another module's C_* symbols.
# nodelete keeps the code under helper threads and fork handlers after a dlclose.
target_link_options(clhsm_module PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(clhsm_module PROPERTIES OUTPUT_NAME clhsm LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
