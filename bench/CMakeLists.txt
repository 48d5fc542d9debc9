add_library(clhsm_bench STATIC
    general_workloads.cpp
    measure.cpp
    milenage_workload.cpp
    objects.cpp
    reference.cpp
    reference_milenage.cpp
    road.cpp
    steady.cpp
    suci_workload.cpp
    sweep.cpp
    utilisation.cpp
    verify_workload.cpp
    workload.cpp)
target_link_libraries(clhsm_bench PUBLIC clhsm_clients clhsm_traffic clhsm-rsu OpenSSL::Crypto Threads::Threads)

add_executable(clhsm-bench main.cpp report.cpp)
target_link_libraries(clhsm-bench PRIVATE clhsm_bench CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(clhsm-bench PRIVATE CLHSM_VERSION="${PROJECT_VERSION}")
add_dependencies(clhsm-bench clhsm_module)
