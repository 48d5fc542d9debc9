# Implementations that share no code with the product. Results are checked against them.
add_library(clhsm_reference STATIC curves.cpp lattice.cpp milenage.cpp packet_ciphers.cpp packets.cpp)
target_link_libraries(clhsm_reference PUBLIC clhsm_clients OpenSSL::Crypto)
