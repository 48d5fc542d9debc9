pkg_check_modules(PCAP REQUIRED IMPORTED_TARGET libpcap)
pkg_search_module(MONGOC REQUIRED IMPORTED_TARGET libmongoc-1.0 mongoc2)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # before its version 0.8
    add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

find_library(CSV_LIBRARY csv REQUIRED)
find_path(DATE_INCLUDE_DIR date/date.h REQUIRED) # used as a header alone

add_library(clhsm_cli_input STATIC
    audit/archive.cpp
    input/block_reader.cpp
    input/csv_column.cpp
    input/csv_rows.cpp
    input/encodings.cpp
    input/identifier_search.cpp
    input/input.cpp
    input/iso_time.cpp
    input/list_reader.cpp
    key_files/certificate_request.cpp
    key_files/core_configuration.cpp
    key_files/key_container.cpp
    key_files/key_file.cpp
    key_files/object_file.cpp
    output/road_description.cpp
    subscribers/records.cpp
    subscribers/vendor_file.cpp)
clhsm_precompile(clhsm_cli_input)
target_include_directories(clhsm_cli_input SYSTEM PRIVATE "${DATE_INCLUDE_DIR}")
target_link_libraries(clhsm_cli_input PUBLIC clhsm_clients clhsm_emulator clhsm_road_format nlohmann_json::nlohmann_json
    PRIVATE OpenSSL::Crypto yaml-cpp::yaml-cpp "${CSV_LIBRARY}")

add_library(clhsm-mongodb MODULE access/mongodb_driver.cpp)
target_link_libraries(clhsm-mongodb PRIVATE clhsm_headers clhsm_support PkgConfig::MONGOC nlohmann_json::nlohmann_json)
install(TARGETS clhsm-mongodb LIBRARY DESTINATION lib)

add_executable(clhsm
    access/administrator.cpp
    access/arpf_token.cpp
    access/connection.cpp
    access/mongodb.cpp
    access/objects.cpp
    access/server.cpp
    access/token_uri.cpp
    command_line/administration_verbs.cpp
    command_line/command_line.cpp
    command_line/key_verbs.cpp
    command_line/subscriber_verbs.cpp
    command_line/work_verbs.cpp
    commands/audit.cpp
    commands/backup.cpp
    commands/client.cpp
    commands/devices/devices.cpp
    commands/devices/report.cpp
    commands/devices/survey.cpp
    commands/init.cpp
    commands/key/home_network.cpp
    commands/key/import.cpp
    commands/key/list.cpp
    commands/key/new_objects.cpp
    commands/key/objects.cpp
    commands/key/request.cpp
    commands/partition.cpp
    commands/pdcp/options.cpp
    commands/pdcp/pdcp.cpp
    commands/pin.cpp
    commands/recovery.cpp
    commands/restore.cpp
    commands/status.cpp
    commands/subscriber/conversion.cpp
    commands/subscriber/import.cpp
    commands/subscriber/keys.cpp
    commands/subscriber/vector.cpp
    commands/suci.cpp
    commands/v2x/generate.cpp
    commands/v2x/install.cpp
    commands/v2x/options.cpp
    commands/v2x/roadside_unit.cpp
    commands/v2x/service_profile.cpp
    commands/v2x/show.cpp
    commands/v2x/sign.cpp
    commands/v2x/verdict_lines.cpp
    commands/v2x/verify.cpp
    input/capture.cpp
    input/live_frames.cpp
    input/pin.cpp
    input/signal_queue.cpp
    main.cpp
    output/held_output.cpp
    output/list_filter.cpp
    output/listing.cpp
    output/progress.cpp
    subscribers/asking.cpp
    subscribers/converter.cpp)
clhsm_precompile(clhsm)
target_link_libraries(clhsm PRIVATE clhsm-arpf clhsm-rsu clhsm-sidf clhsm_administration clhsm_algorithm clhsm_cli_input
    clhsm_reference clhsm_traffic PkgConfig::PCAP CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(clhsm PRIVATE CLHSM_VERSION="${PROJECT_VERSION}")
add_dependencies(clhsm clhsm_module clhsm-mongodb)
