add_library(clhsm_clients STATIC
    suci/concealment.cpp
    suci/home_network_keys.cpp
    suci/identifiers.cpp
    token/module.cpp
    token/session.cpp)
target_link_libraries(clhsm_clients PUBLIC clhsm_headers clhsm_support PRIVATE ${CMAKE_DL_LIBS})
