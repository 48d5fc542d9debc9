# The transport plug-in needs this much too.
add_library(clhsm_arguments STATIC arguments.cpp)
target_link_libraries(clhsm_arguments PUBLIC clhsm_headers clhsm_support)
target_compile_definitions(clhsm_arguments PUBLIC
    CLHSM_VERSION_MAJOR=${PROJECT_VERSION_MAJOR} CLHSM_VERSION_MINOR=${PROJECT_VERSION_MINOR})

# The functions on an HSM in this process, for the module and for clhsmd.
add_library(clhsm_embedded STATIC
    asynchronous.cpp
    batch.cpp
    entry.cpp
    luna.cpp
    objects.cpp
    operations.cpp
    sessions.cpp
    slots.cpp)
target_link_libraries(clhsm_embedded PUBLIC clhsm_arguments clhsm_emulator)

add_library(clhsm_module SHARED
    exports.cpp
    interfaces.cpp
    libp11.cpp
    lifecycle.cpp
    luna_unsupported.cpp
    transport.cpp
    unsupported.cpp)
target_link_libraries(clhsm_module PUBLIC clhsm_headers PRIVATE clhsm_embedded)

# -Bsymbolic keeps the function lists pointing here when the host has another module's C_* symbols.
# nodelete keeps the code under helper threads and fork handlers after a dlclose.
target_link_options(clhsm_module PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(clhsm_module PROPERTIES OUTPUT_NAME clhsm LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
