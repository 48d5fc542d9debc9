# Implementations that share no code with the product. The tests and the benchmark check it against them.
add_library(clhsm_reference STATIC curves.cpp lattice.cpp milenage.cpp packet_ciphers.cpp packets.cpp)
target_link_libraries(clhsm_reference PUBLIC clhsm_clients OpenSSL::Crypto)
