add_library(clhsm_bench STATIC
    harness/measure.cpp
    harness/soak.cpp
    harness/steady.cpp
    harness/sweep.cpp
    harness/workload.cpp
    meters/bus.cpp
    meters/energy.cpp
    meters/utilisation.cpp
    peers/crypto_mb.cpp
    peers/liboqs.cpp
    peers/packet_libraries.cpp
    peers/sodium.cpp
    report/charts.cpp
    report/figures.cpp
    report/page.cpp
    report/published.cpp
    report/results.cpp
    workloads/ceiling.cpp
    workloads/ecdsa_sign.cpp
    workloads/ecdsa_verify.cpp
    workloads/handshakes.cpp
    workloads/lattice.cpp
    workloads/milenage.cpp
    workloads/objects.cpp
    workloads/packet_traffic.cpp
    workloads/packets.cpp
    workloads/resident_packets.cpp
    workloads/single_calls.cpp
    workloads/suci.cpp
    workloads/v2x.cpp
    workloads/verifying.cpp)
clhsm_precompile(clhsm_bench)
target_link_libraries(clhsm_bench PUBLIC clhsm_reference clhsm_clients clhsm_traffic clhsm-rsu OpenSSL::Crypto Threads::Threads
    nlohmann_json::nlohmann_json PRIVATE clhsm_host clhsm_ipsec_mb)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/published.json)
file(READ report/published.json figures)
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/bench/report/published.inc" CONTENT "R\"json(@figures@)json\"\n" @ONLY)

add_executable(clhsm-bench report/survey.cpp main.cpp report/packet_lines.cpp report/lines.cpp)
target_link_libraries(clhsm-bench PRIVATE clhsm_bench clhsm_emulator CLI11::CLI11)
target_compile_definitions(clhsm-bench PRIVATE CLHSM_VERSION="${PROJECT_VERSION}")
add_dependencies(clhsm-bench clhsm_module)
