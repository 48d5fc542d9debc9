add_library(clhsm_cli_input STATIC input.cpp key_file.cpp)
target_link_libraries(clhsm_cli_input PUBLIC clhsm_clients PRIVATE OpenSSL::Crypto)

add_executable(clhsm
    connection.cpp
    devices_command.cpp
    init_command.cpp
    key_commands.cpp
    list_filter.cpp
    listing.cpp
    main.cpp
    pin.cpp
    progress.cpp
    suci_commands.cpp)
target_link_libraries(clhsm PRIVATE clhsm_cli_input clhsm_host CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(clhsm PRIVATE CLHSM_VERSION="${PROJECT_VERSION}")
add_dependencies(clhsm clhsm_module)
