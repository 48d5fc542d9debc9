add_library(clhsm_reference STATIC reference.cpp)
target_link_libraries(clhsm_reference PUBLIC clhsm_clients OpenSSL::Crypto)

add_executable(clhsm-bench main.cpp measure.cpp report.cpp workload.cpp)
target_link_libraries(clhsm-bench PRIVATE clhsm_reference CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(clhsm-bench PRIVATE CLHSM_VERSION="${PROJECT_VERSION}")
add_dependencies(clhsm-bench clhsm_module)
