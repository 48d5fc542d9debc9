add_library(clhsm_bench STATIC
    ceiling.cpp
    comparison/charts.cpp
    comparison/page.cpp
    energy.cpp
    general_workloads.cpp
    handshakes.cpp
    lattice_workloads.cpp
    measure.cpp
    milenage_workload.cpp
    objects.cpp
    packet_rivals.cpp
    packet_traffic.cpp
    packets.cpp
    plain_ciphers.cpp
    plain_packets.cpp
    published.cpp
    reference.cpp
    reference_lattice.cpp
    reference_milenage.cpp
    resident.cpp
    road.cpp
    soak.cpp
    sodium.cpp
    steady.cpp
    suci_workload.cpp
    sweep.cpp
    utilisation.cpp
    verify_workload.cpp
    workload.cpp)
# It has to say that it wants engines before any other file includes OpenSSL.
set_source_files_properties(packet_rivals.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(clhsm_bench PUBLIC clhsm_clients clhsm_traffic clhsm-rsu OpenSSL::Crypto Threads::Threads
    nlohmann_json::nlohmann_json PRIVATE clhsm_host clhsm_ipsec_mb)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS published.json)
file(READ published.json figures)
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/bench/published.inc" CONTENT "R\"json(@figures@)json\"\n" @ONLY)

add_executable(clhsm-bench comparison/survey.cpp main.cpp packet_report.cpp report.cpp)
target_link_libraries(clhsm-bench PRIVATE clhsm_bench clhsm_emulator CLI11::CLI11)
target_compile_definitions(clhsm-bench PRIVATE CLHSM_VERSION="${PROJECT_VERSION}")
add_dependencies(clhsm-bench clhsm_module)
