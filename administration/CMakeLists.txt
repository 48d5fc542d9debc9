add_library(clhsm_administration STATIC
    local/administration.cpp
    local/audit_log.cpp
    local/clients.cpp
    local/login.cpp
    local/promotion.cpp
    local/server_files.cpp
    remote/administration.cpp
    remote/service.cpp
    types.cpp)
clhsm_precompile(clhsm_administration)
target_link_libraries(clhsm_administration PUBLIC clhsm_emulator clhsm_trust)
