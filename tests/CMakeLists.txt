# Other drivers leak from libraries that they have unloaded, which no suppression can name.
if(CLHSM_CHECKING OR CLHSM_RACES)
    set(drivers OCL_ICD_VENDORS=pocl.icd)
endif()
set(leaks "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/driver_leaks.txt:print_suppressions=0")

add_executable(threads pkcs11/threads.cpp)
target_link_libraries(threads PRIVATE clhsm-sidf clhsm_clients Threads::Threads)
add_dependencies(threads clhsm_module)

find_package(Catch2 REQUIRED)
find_package(SQLite3 REQUIRED)

add_executable(clhsm-tests
    bench/bench_test.cpp
    bench/comparison_test.cpp
    cli/command_test.cpp
    cli/commands/administration_test.cpp
    cli/commands/audit_test.cpp
    cli/commands/devices_test.cpp
    cli/commands/key_roles_test.cpp
    cli/commands/migration_test.cpp
    cli/commands/objects_test.cpp
    cli/commands/pdcp_test.cpp
    cli/commands/recovery_test.cpp
    cli/commands/request_test.cpp
    cli/commands/rotation_test.cpp
    cli/commands/subscriber_test.cpp
    cli/commands/v2x_test.cpp
    cli/input/lists_test.cpp
    cli/key_files/key_file_test.cpp
    clients/arpf/arpf_test.cpp
    clients/open5gs/open5gs_test.cpp
    clients/rsu/lists_test.cpp
    clients/rsu/replay_test.cpp
    clients/rsu/rsu_test.cpp
    clients/rsu/trust_test.cpp
    clients/sidf/sidf_test.cpp
    clients/suci/identifiers_test.cpp
    emulator/mechanisms/mechanism_test.cpp
    emulator/settings/configuration_test.cpp
    emulator/store/durability_test.cpp
    emulator/store/store_test.cpp
    host/backends/backend_test.cpp
    host/backends/key_tables_test.cpp
    host/cache/binary_cache_test.cpp
    host/core/columns_test.cpp
    host/engine_test.cpp
    host/opencl/device_test.cpp
    host/opencl/spot_check_test.cpp
    host/operations/catalogue_test.cpp
    host/packets/fault_test.cpp
    host/packets/key_ring_test.cpp
    host/scheduling/batch_queue_test.cpp
    host/scheduling/blocking_calls_test.cpp
    host/scheduling/fault_test.cpp
    host/scheduling/gathering_test.cpp
    host/scheduling/scheduling_test.cpp
    opencl/ecdsa_test.cpp
    opencl/ecqv_test.cpp
    opencl/falcon_test.cpp
    opencl/field_test.cpp
    opencl/jacobi_test.cpp
    opencl/lattice_test.cpp
    opencl/milenage_test.cpp
    opencl/packets_test.cpp
    opencl/published_test.cpp
    opencl/signing_test.cpp
    opencl/slh_dsa_test.cpp
    opencl/suci_test.cpp
    pkcs11/asynchronous_test.cpp
    pkcs11/authentication_test.cpp
    pkcs11/batch_test.cpp
    pkcs11/ciphers_test.cpp
    pkcs11/dates_test.cpp
    pkcs11/hosts_test.cpp
    pkcs11/hss_test.cpp
    pkcs11/kdfs_test.cpp
    pkcs11/keyless_batch_test.cpp
    pkcs11/lifecycle_test.cpp
    pkcs11/luna_objects_test.cpp
    pkcs11/mechanisms_test.cpp
    pkcs11/objects_test.cpp
    pkcs11/packets_test.cpp
    pkcs11/post_quantum_test.cpp
    pkcs11/public_key_test.cpp
    pkcs11/roles_test.cpp
    pkcs11/secrecy_model_test.cpp
    pkcs11/secrecy_test.cpp
    pkcs11/usage_test.cpp
    pkcs11/v2x_test.cpp
    pkcs11/whole_vectors_test.cpp
    pkcs11/wrapping_test.cpp
    release/formats_test.cpp
    support/backends.cpp)
if(CLHSM_RACES)
    # It runs none of these.
    get_target_property(sources clhsm-tests SOURCES)
    list(FILTER sources EXCLUDE REGEX "^(host|opencl|release|emulator/store)/")
    set_target_properties(clhsm-tests PROPERTIES SOURCES "${sources}")
endif()
# The layer comes before OpenCL, to take its calls.
target_link_libraries(clhsm-tests PRIVATE pretend-gpu clhsm-arpf clhsm-sidf clhsm_reference clhsm_bench clhsm_cli_input
    clhsm_emulator nlohmann_json::nlohmann_json SQLite::SQLite3)
target_compile_definitions(clhsm-tests PRIVATE CLHSM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests' own code is never the slow part of a run, but optimising it is the slow part of a build.
target_compile_options(clhsm-tests PRIVATE -O0)
if(Catch2_VERSION VERSION_LESS 3)
    target_sources(clhsm-tests PRIVATE support/catch_main.cpp)
    set_source_files_properties(support/catch_main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    target_link_libraries(clhsm-tests PRIVATE Catch2::Catch2)
    clhsm_precompile(clhsm-tests catch2/catch.hpp future nlohmann/json.hpp)
else()
    target_link_libraries(clhsm-tests PRIVATE Catch2::Catch2WithMain)
    clhsm_precompile(clhsm-tests catch2/catch_test_macros.hpp future nlohmann/json.hpp)
endif()
clhsm_add_kernels(clhsm-tests tests/kernels "${CMAKE_CURRENT_SOURCE_DIR}/opencl/kernels")

add_library(pretend-gpu SHARED host/pretend_gpu.c)
target_compile_definitions(pretend-gpu PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(pretend-gpu PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})

# It is preloaded into whatever the programs start, too.
target_compile_options(pretend-gpu PRIVATE -fno-sanitize=all)
target_link_options(pretend-gpu PRIVATE -fno-sanitize=all)

add_executable(unruly-host pkcs11/unruly_host.c)
target_link_libraries(unruly-host PRIVATE clhsm_headers OpenSSL::Crypto ${CMAKE_DL_LIBS})
# Built as a program for a Luna is: with nothing but the compatibility folder.
add_executable(luna-client pkcs11/luna_client.c)
target_include_directories(luna-client PRIVATE "${CLHSM_LUNA_FOLDER}/samples/include")
target_link_directories(luna-client PRIVATE "${CLHSM_LUNA_FOLDER}/lib")
target_link_libraries(luna-client PRIVATE Cryptoki2_64)
add_dependencies(luna-client clhsm_module)
add_executable(example-decrypt ../examples/decrypt.c)
target_link_libraries(example-decrypt PRIVATE clhsm_headers ${CMAKE_DL_LIBS})
add_executable(example-sidf ../examples/sidf.c)
target_link_libraries(example-sidf PRIVATE clhsm-sidf)
add_executable(example-rsu ../examples/rsu.c)
target_link_libraries(example-rsu PRIVATE clhsm-rsu)
add_library(plain-module MODULE clients/sidf/plain_module.c)
target_link_libraries(plain-module PRIVATE clhsm_headers ${CMAKE_DL_LIBS})
add_library(pretend-sbi SHARED clients/open5gs/pretend_aka.c clients/open5gs/pretend_sbi.c)
pkg_search_module(BSON REQUIRED IMPORTED_TARGET libbson-1.0 bson2)
target_include_directories(pretend-sbi PUBLIC ..)
target_link_libraries(pretend-sbi PUBLIC clhsm_headers PkgConfig::BSON)
# Its calls to itself must be open to the shims, as those between Open5GS's libraries are.
target_compile_options(pretend-sbi PRIVATE -fsemantic-interposition)
add_executable(pretend-daemon clients/open5gs/pretend_daemon.c ../clients/open5gs/record.c)
target_link_libraries(pretend-daemon PRIVATE pretend-sbi)
add_executable(pretend-udm clients/open5gs/pretend_udm.c)
target_link_libraries(pretend-udm PRIVATE pretend-sbi)
# The module's sanitizer checks need the C++ part of the runtime in whatever loads it.
set_target_properties(unruly-host luna-client example-decrypt example-rsu example-sidf pretend-daemon pretend-udm
    PROPERTIES LINKER_LANGUAGE CXX)
add_dependencies(clhsm-tests clhsm clhsm-bench clhsm-open5gs clhsm-open5gs-hss clhsm-open5gs-udr example-decrypt
    example-rsu example-sidf luna-client plain-module pretend-daemon pretend-udm unruly-host)

set(CLHSM_TEST_VECTORS "${PROJECT_SOURCE_DIR}/../shared/vectors" CACHE PATH "A folder with published vectors")
# PoCL would otherwise compile each kernel twice and try to vectorise it, which takes most of the tests' time.
set(environment POCL_WORK_GROUP_SPECIALIZATION=0 POCL_WORK_GROUP_METHOD=loops
    "CLHSM_TEST_VECTORS=${CLHSM_TEST_VECTORS}" CLHSM_SERVER= CLHSM_DEVICE= CLHSM_TUNING= CLHSM_LOG= "${leaks}"
    ${drivers})

if(TARGET clhsmd)
    target_sources(clhsm-tests PRIVATE network/access_test.cpp network/group_test.cpp network/outage_test.cpp
        network/oversight_test.cpp network/promotion_test.cpp network/remote_test.cpp network/server_test.cpp
        network/transport_test.cpp network/wrong_pins_test.cpp)
    target_link_libraries(clhsm-tests PRIVATE clhsm_trust)
    add_dependencies(clhsm-tests clhsmd)
endif()

function(clhsm_add_test name settings)
    if(CLHSM_RACES)
        set(watcher "${CMAKE_CURRENT_SOURCE_DIR}/support/race-free")
    endif()
    add_test(NAME ${name} COMMAND ${watcher} ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment};${settings}" TIMEOUT 1200
        FAIL_REGULAR_EXPRESSION "No test cases matched")
endfunction()
set(cases $<TARGET_FILE:clhsm-tests>)

# Those that have threads of clhsm's own, or of its callers, at work together.
clhsm_add_test(threads "" $<TARGET_FILE:threads>)
foreach(tag rsu sidf)
    clhsm_add_test(${tag} "" ${cases} "[${tag}]")
endforeach()
if(TARGET clhsmd)
    set(beside_grpc "TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/grpc_races.txt")
    clhsm_add_test(network "${beside_grpc}" ${cases} "[network]")
    clhsm_add_test(group "${beside_grpc}" ${cases} "[group]")
    clhsm_add_test(module-served "${beside_grpc};CLHSM_TEST_SERVED=1" ${cases} "[module]")
else()
    add_test(NAME network COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED: clhsmd was not built")
    set_tests_properties(network PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endif()
if(CLHSM_RACES)
    return()
endif()

# One test for each tag. Only a tag with a single case may skip, so that a skip hides nothing else.
set(may_skip command-memory core-dump eddsa-forms published published-aka published-ecqv published-lattice published-packets published-road slh-dsa gpu two-gpus rusticl softhsm)
set(tags kernels lattice packets faults programs operator module secrecy store subscribers host text ${may_skip} linking)
if(CLHSM_CHECKING)
    # A sanitized module loads only into a sanitized program, and has the sanitizer's constructors. Its keys are in the
    # sanitizer's own heap.
    list(REMOVE_ITEM tags linking command-memory core-dump)
endif()
foreach(tag IN LISTS tags)
    clhsm_add_test(${tag} "" ${cases} "[${tag}]")
    if(tag IN_LIST may_skip)
        set_tests_properties(${tag} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
    endif()
endforeach()
# They use the programs that the kernels' tests have built, and would otherwise build them at the same time.
set_tests_properties(published published-ecqv faults two-gpus PROPERTIES DEPENDS kernels)
set_property(TEST published-lattice APPEND PROPERTY DEPENDS lattice)
set_property(TEST published-packets faults APPEND PROPERTY DEPENDS packets)

if(TARGET clhsm-vanetza)
    find_package(Vanetza REQUIRED CONFIG)
    add_executable(vanetza-exchange clients/vanetza/exchange.cpp)
    target_link_libraries(vanetza-exchange PRIVATE clhsm-vanetza clhsm_support Vanetza::security)
endif()

# Other people's programs, which cannot load a sanitized module.
if(NOT CLHSM_CHECKING)
    foreach(client opensc p11tool openssl-engine nginx python-pkcs11 post-quantum pycrate foreign-files go-package grpcio
            mongodb newer-openssl vanetza)
        add_test(NAME ${client} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/real_clients/${client}" "${PROJECT_BINARY_DIR}")
        set_tests_properties(${client} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300 SKIP_RETURN_CODE 77)
        if(TARGET clhsmd AND client MATCHES "opensc|p11tool|openssl-engine|nginx|python-pkcs11")
            add_test(NAME ${client}-served COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/real_clients/${client}" "${PROJECT_BINARY_DIR}")
            set_tests_properties(${client}-served PROPERTIES ENVIRONMENT "${environment};CLHSM_TEST_SERVED=1" TIMEOUT 300
                SKIP_RETURN_CODE 77)
        endif()
    endforeach()
endif()

if(TARGET clhsmd AND NOT CLHSM_CHECKING)
    add_test(NAME chaos COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/network/chaos/trial.py" "${PROJECT_BINARY_DIR}")
    set_tests_properties(chaos PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1200 PROCESSORS 2)
    add_test(NAME monitoring COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/operations/monitoring.py" "${PROJECT_BINARY_DIR}")
    add_test(NAME guides COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/real_clients/guides" "${PROJECT_BINARY_DIR}")
    set_tests_properties(monitoring guides PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600 SKIP_RETURN_CODE 77)
    set_tests_properties(monitoring PROPERTIES PROCESSORS 2)
endif()

if(NOT CLHSM_CHECKING)
    add_test(NAME interface COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/release/interface.py" "${PROJECT_BINARY_DIR}")
    add_test(NAME installed COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/release/installed" "${PROJECT_BINARY_DIR}")
    set_tests_properties(installed PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300 SKIP_RETURN_CODE 77
        DEPENDS go-package)
    add_test(NAME secret-branches COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/scripts/secret_branches_test.py")
    add_test(NAME amd-branches COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/scripts/amd_branches_test.py")
    add_library(emulated-amd MODULE amd/driver.cpp amd/entry_points.cpp)
    target_link_libraries(emulated-amd PRIVATE clhsm_host)
    # Its own OpenCL functions come before the loader's.
    target_link_options(emulated-amd PRIVATE LINKER:-Bsymbolic)
    set(CLHSM_TINYGRAD "" CACHE PATH "A checkout of tinygrad, for its emulator of AMD's GPUs")
    add_test(NAME amd COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/amd/emulate.py" $<TARGET_FILE:emulated-amd>
        "${PROJECT_SOURCE_DIR}/build-portable" "${CLHSM_TINYGRAD}")
    set_tests_properties(amd PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 7200)
    add_executable(key-timing opencl/side_channels/key_timing.cpp)
    target_link_libraries(key-timing PRIVATE clhsm_host)
    target_link_options(key-timing PRIVATE LINKER:--wrap=clCreateCommandQueue,--wrap=clEnqueueNDRangeKernel)
    clhsm_add_kernels(key-timing tests/planted_kernels "${CMAKE_CURRENT_SOURCE_DIR}/opencl/side_channels/kernels")
endif()

add_subdirectory(fuzz)

find_library(ZYDIS Zydis)
if(ZYDIS AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CLHSM_CHECKING)
    add_executable(same-trace opencl/side_channels/same_trace.cpp opencl/side_channels/trace.cpp)
    target_link_libraries(same-trace PRIVATE clhsm_host "${ZYDIS}")
    clhsm_add_kernels(same-trace tests/planted_traces "${CMAKE_CURRENT_SOURCE_DIR}/opencl/side_channels/planted")
    add_test(NAME same-trace COMMAND $<TARGET_FILE:same-trace>)
    set_tests_properties(same-trace PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED TIMEOUT 1200 PROCESSORS 2 ENVIRONMENT CLHSM_TUNING=)
elseif(NOT CLHSM_CHECKING)
    add_test(NAME same-trace COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED: it needs x86-64 and Zydis")
    set_tests_properties(same-trace PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endif()

find_program(VALGRIND valgrind)
find_path(VALGRIND_INCLUDE_DIR valgrind/memcheck.h)
if(VALGRIND AND VALGRIND_INCLUDE_DIR AND NOT CLHSM_CHECKING)
    add_executable(constant-time opencl/side_channels/constant_time.cpp)
    target_link_libraries(constant-time PRIVATE clhsm_host)
    add_test(NAME constant-time COMMAND "${VALGRIND}" --quiet $<TARGET_FILE:constant-time>)
elseif(NOT CLHSM_CHECKING)
    add_test(NAME constant-time COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED: Valgrind is not installed")
    set_tests_properties(constant-time PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endif()
