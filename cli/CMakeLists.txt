pkg_check_modules(PCAP REQUIRED IMPORTED_TARGET libpcap)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # before its version 0.8
    add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

find_library(CSV_LIBRARY csv REQUIRED)

add_library(clhsm_cli_input STATIC
    block_reader.cpp
    core_configuration.cpp
    csv_column.cpp
    encodings.cpp
    identifier_search.cpp
    input.cpp
    iso_time.cpp
    key_container.cpp
    key_file.cpp
    list_reader.cpp
    object_file.cpp)
target_link_libraries(clhsm_cli_input PUBLIC clhsm_clients clhsm_emulator PRIVATE OpenSSL::Crypto yaml-cpp::yaml-cpp
    "${CSV_LIBRARY}")

add_executable(clhsm
    audit_commands.cpp
    backup_commands.cpp
    capture.cpp
    client_commands.cpp
    connection.cpp
    device_commands.cpp
    home.cpp
    init_command.cpp
    key_commands.cpp
    key_import.cpp
    list_filter.cpp
    listing.cpp
    main.cpp
    member_commands.cpp
    object_commands.cpp
    object_making_commands.cpp
    object_session.cpp
    packet_options.cpp
    partition_commands.cpp
    pdcp_command.cpp
    pin.cpp
    pin_commands.cpp
    progress.cpp
    restore_command.cpp
    road_options.cpp
    roadside_unit.cpp
    service_profile.cpp
    server_files.cpp
    suci_commands.cpp
    token_uri.cpp
    v2x_commands.cpp
    v2x_generate.cpp)
target_link_libraries(clhsm PRIVATE clhsm-rsu clhsm-sidf clhsm_cli_input clhsm_emulator clhsm_traffic clhsm_trust PkgConfig::PCAP
    CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(clhsm PRIVATE CLHSM_VERSION="${PROJECT_VERSION}")
add_dependencies(clhsm clhsm_module)
