add_library(clhsm_trust STATIC trust/authority.cpp trust/credentials.cpp trust/group_record.cpp trust/registry.cpp
    trust/wrong_pins.cpp)
target_link_libraries(clhsm_trust PUBLIC clhsm_support OpenSSL::Crypto PRIVATE clhsm_host nlohmann_json::nlohmann_json)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GRPC QUIET grpc++)
pkg_check_modules(PROTOBUF QUIET protobuf-lite)
find_program(PROTOC protoc)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin)
find_path(PROMETHEUS_INCLUDE_DIR prometheus/exposer.h)
if(NOT CLHSM_NETWORK OR NOT (GRPC_FOUND AND PROTOBUF_FOUND AND PROTOC AND GRPC_CPP_PLUGIN AND PROMETHEUS_INCLUDE_DIR))
    message(STATUS "Leaving out clhsmd and the module's plug-in for it, which need gRPC and prometheus-cpp")
    return()
endif()

set(protocol "${PROJECT_BINARY_DIR}/generated/protocol")
file(MAKE_DIRECTORY "${protocol}")
add_custom_command(OUTPUT "${protocol}/clhsm.pb.cc"
    BYPRODUCTS "${protocol}/clhsm.pb.h" "${protocol}/clhsm.grpc.pb.cc" "${protocol}/clhsm.grpc.pb.h"
    COMMAND "${PROTOC}" "--proto_path=${CMAKE_CURRENT_SOURCE_DIR}" "--cpp_out=${protocol}" "--grpc_out=${protocol}"
        "--plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}" clhsm.proto
    DEPENDS clhsm.proto VERBATIM)
add_custom_target(clhsm_protocol_sources DEPENDS "${protocol}/clhsm.pb.cc")

add_library(clhsm_protocol STATIC "${protocol}/clhsm.pb.cc" address.cpp wire/descriptor.cpp wire/frames.cpp wire/stream.cpp)
add_dependencies(clhsm_protocol clhsm_protocol_sources)
set_source_files_properties("${protocol}/clhsm.pb.cc" PROPERTIES COMPILE_OPTIONS -w)
target_include_directories(clhsm_protocol SYSTEM PUBLIC "${protocol}" ${PROTOBUF_INCLUDE_DIRS})
target_link_libraries(clhsm_protocol PUBLIC clhsm_support OpenSSL::SSL ${PROTOBUF_LINK_LIBRARIES})
target_link_options(clhsm_protocol PUBLIC LINKER:--as-needed)
# gRPC's headers choose their locks and layouts by these, and must agree with the library.
target_compile_definitions(clhsm_protocol PUBLIC NDEBUG)

add_library(clhsm-grpc MODULE
    ../emulator/calls/completion_queue.cpp
    ../emulator/mechanisms/given_mechanism.cpp
    ../emulator/objects/attributes.cpp
    client/application_state.cpp
    client/batch_functions.cpp
    client/channel.cpp
    client/client.cpp
    client/dialer.cpp
    client/entry.cpp
    client/greetings.cpp
    client/group.cpp
    client/line.cpp
    client/line_pool.cpp
    client/link.cpp
    client/mechanism.cpp
    client/notices.cpp
    client/object_functions.cpp
    client/operation_functions.cpp
    client/remote_operation.cpp
    client/sent_batch.cpp
    client/token_functions.cpp
    trust/credentials.cpp)
clhsm_precompile(clhsm-grpc clhsm.pb.h future)
target_link_libraries(clhsm-grpc PRIVATE clhsm_arguments clhsm_protocol OpenSSL::Crypto Threads::Threads)
target_link_options(clhsm-grpc PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/client/exports.map" LINKER:-z,nodelete)

# All that a request passes through, apart from the network.
add_library(clhsm_dispatcher OBJECT
    server/accounts.cpp
    server/administration_stream.cpp
    server/application.cpp
    server/arguments.cpp
    server/batch_functions.cpp
    server/dispatcher.cpp
    server/gathered_operations.cpp
    server/gauge_families.cpp
    server/lockouts.cpp
    server/log.cpp
    server/luna_functions.cpp
    server/metrics.cpp
    server/object_functions.cpp
    server/operation_functions.cpp
    server/shared_views.cpp
    server/token_functions.cpp)
clhsm_precompile(clhsm_dispatcher clhsm.pb.h)
target_include_directories(clhsm_dispatcher SYSTEM PRIVATE "${PROMETHEUS_INCLUDE_DIR}")
target_link_libraries(clhsm_dispatcher PUBLIC clhsm_administration clhsm_embedded clhsm_protocol prometheus-cpp-pull
    prometheus-cpp-core
    PRIVATE nlohmann_json::nlohmann_json)

add_executable(clhsmd
    server/admission.cpp
    server/connections.cpp
    server/daemon.cpp
    server/endpoints.cpp
    server/group/follower.cpp
    server/group/greeter.cpp
    server/group/group.cpp
    server/group/holdings.cpp
    server/group/log_exchange.cpp
    server/group/membership.cpp
    server/group/membership_health.cpp
    server/group/membership_lease.cpp
    server/group/peers.cpp
    server/grpc_log.cpp
    server/idle_watch.cpp
    server/listener.cpp
    server/main.cpp
    server/reporter.cpp
    server/service.cpp
    server/store_monitor.cpp
    server/use_recorder.cpp)
clhsm_precompile(clhsmd clhsm.pb.h grpcpp/grpcpp.h)
target_include_directories(clhsmd SYSTEM PRIVATE ${GRPC_INCLUDE_DIRS})
target_link_libraries(clhsmd PRIVATE clhsm_dispatcher CLI11::CLI11 ${GRPC_LINK_LIBRARIES})
target_compile_definitions(clhsmd PRIVATE CLHSM_VERSION="${PROJECT_VERSION}")
add_dependencies(clhsmd clhsm-grpc)

install(TARGETS clhsmd clhsm-grpc RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(FILES clhsm.proto DESTINATION share/clhsm)
