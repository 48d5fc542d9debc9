# The transport plug-in needs this much too.
add_library(clhsm_arguments STATIC arguments.cpp)
target_link_libraries(clhsm_arguments PUBLIC clhsm_headers clhsm_support)
target_compile_definitions(clhsm_arguments PUBLIC
    CLHSM_VERSION_MAJOR=${PROJECT_VERSION_MAJOR} CLHSM_VERSION_MINOR=${PROJECT_VERSION_MINOR})

# The functions on an HSM in this process, for the module and for clhsmd.
add_library(clhsm_embedded STATIC
    embedded/batch.cpp
    embedded/failure.cpp
    embedded/luna.cpp
    embedded/objects.cpp
    embedded/operations.cpp
    embedded/sessions.cpp
    embedded/slots.cpp)
clhsm_precompile(clhsm_embedded)
target_link_libraries(clhsm_embedded PUBLIC clhsm_arguments clhsm_emulator)

add_library(clhsm_module SHARED
    module/entry.cpp
    module/exports.cpp
    module/in_process.cpp
    module/interfaces.cpp
    module/libp11.cpp
    module/lifecycle.cpp
    module/luna_functions.cpp
    module/luna_objects.cpp
    module/luna_policies.cpp
    module/operations.cpp
    module/transport.cpp
    module/unsupported.cpp)
clhsm_precompile(clhsm_module)
target_link_libraries(clhsm_module PUBLIC clhsm_headers PRIVATE clhsm_embedded)

# -Bsymbolic keeps the function lists pointing here when the host has another module's C_* symbols.
# nodelete keeps the code under helper threads and fork handlers after a dlclose.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/module/exports.map")
target_link_options(clhsm_module PRIVATE "LINKER:--version-script=${exports}" LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(clhsm_module PROPERTIES OUTPUT_NAME clhsm LINK_DEPENDS "${exports}")
