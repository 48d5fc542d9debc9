add_library(clhsm_clients STATIC
    suci/concealment.cpp
    suci/home_network_keys.cpp
    suci/identifiers.cpp
    token/module.cpp
    token/session.cpp)
target_link_libraries(clhsm_clients PUBLIC clhsm_headers clhsm_support PRIVATE ${CMAKE_DL_LIBS})

find_package(PkgConfig REQUIRED)
pkg_check_modules(P11_KIT REQUIRED IMPORTED_TARGET p11-kit-1)
pkg_get_variable(module_folder p11-kit-1 p11_module_path)
add_library(clhsm_link STATIC token/link.cpp token/session_pool.cpp token/uri.cpp)
target_link_libraries(clhsm_link PUBLIC clhsm_clients Threads::Threads PRIVATE PkgConfig::P11_KIT)
target_compile_definitions(clhsm_link PRIVATE CLHSM_P11_MODULE_FOLDER="${module_folder}")

# libclhsm-NAME.so, with its header and pkg-config file. The build folder is laid out like an installation.
function(clhsm_add_client name description)
    add_library(clhsm-${name} SHARED ${ARGN})
    target_link_libraries(clhsm-${name} PUBLIC clhsm_headers PRIVATE clhsm_link OpenSSL::Crypto)
    target_link_options(clhsm-${name} PRIVATE
        "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete)
    set_target_properties(clhsm-${name} PROPERTIES SOVERSION 1 LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
    set(header "${PROJECT_BINARY_DIR}/include/clhsm/${name}.h")
    set(package "${PROJECT_BINARY_DIR}/lib/pkgconfig/clhsm-${name}.pc")
    configure_file("${PROJECT_SOURCE_DIR}/include/clhsm/${name}.h" "${header}" COPYONLY)
    configure_file(library.pc.in "${package}" @ONLY)
    install(FILES "${package}" DESTINATION lib/pkgconfig)
endfunction()

clhsm_add_client(sidf "De-conceals 5G SUCIs through a Cryptoki module"
    sidf/api.cpp
    sidf/batch.cpp
    sidf/deconcealer.cpp
    sidf/routes.cpp
    sidf/scheme_output.cpp)

add_library(clhsm_algorithm STATIC arpf/algorithm.cpp)
target_link_libraries(clhsm_algorithm PUBLIC clhsm_headers clhsm_support)
clhsm_add_client(arpf "Makes authentication vectors from wrapped keys through a Cryptoki module"
    arpf/api.cpp
    arpf/labelled_keys.cpp
    arpf/vectors.cpp
    arpf/wrapping.cpp)
target_link_libraries(clhsm-arpf PRIVATE clhsm_algorithm)

add_library(clhsm_text STATIC text/loose_values.cpp)
target_link_libraries(clhsm_text PUBLIC clhsm_support PRIVATE OpenSSL::Crypto)

# What needs no module stands apart, since test traffic is made with it too.
add_library(clhsm_road_format STATIC
    rsu/format/bundles.cpp
    rsu/format/curves.cpp
    rsu/format/encoding.cpp
    rsu/format/frames.cpp
    rsu/format/hashing.cpp
    rsu/format/linkage.cpp
    rsu/format/permissions.cpp
    rsu/format/regions.cpp
    rsu/format/responses.cpp
    rsu/format/revocation_lists.cpp
    rsu/format/structures.cpp
    rsu/format/trust_lists.cpp
    rsu/trust/signer.cpp
    rsu/trust/sources.cpp
    rsu/verifying/profiles.cpp
    rsu/verifying/replay_guard.cpp
    rsu/verifying/signer_cache.cpp)
clhsm_precompile(clhsm_road_format)
target_link_libraries(clhsm_road_format PUBLIC clhsm_headers clhsm_text OpenSSL::Crypto)
add_library(clhsm_traffic STATIC traffic/test_lists.cpp traffic/test_pki.cpp traffic/traffic.cpp)
target_link_libraries(clhsm_traffic PUBLIC clhsm_road_format Threads::Threads)

pkg_check_modules(GEODESY REQUIRED IMPORTED_TARGET geographiclib geos)
add_library(clhsm_geography STATIC rsu/geography/atlas.cpp rsu/geography/borders.cpp rsu/geography/shape.cpp)
target_link_libraries(clhsm_geography PUBLIC clhsm_road_format PRIVATE PkgConfig::GEODESY nlohmann_json::nlohmann_json)

add_library(clhsm_road_token STATIC rsu/signing/token_key.cpp rsu/trust/claims.cpp)
target_link_libraries(clhsm_road_token PUBLIC clhsm_link clhsm_road_format)

clhsm_add_client(rsu "Verifies and signs IEEE 1609.2 messages through a Cryptoki module"
    rsu/api.cpp
    rsu/signing/identity.cpp
    rsu/signing/installing.cpp
    rsu/trust/current_trust.cpp
    rsu/trust/holdings.cpp
    rsu/trust/linkage_table.cpp
    rsu/trust/list_checker.cpp
    rsu/trust/loading.cpp
    rsu/trust/newcomers.cpp
    rsu/trust/trust.cpp
    rsu/verifying/blocks.cpp
    rsu/verifying/reading.cpp
    rsu/verifying/stream.cpp
    rsu/verifying/verifier.cpp)
clhsm_precompile(clhsm-rsu future)
target_link_libraries(clhsm-rsu PRIVATE clhsm_geography clhsm_road_token)

add_subdirectory(vanetza)

function(clhsm_add_shim name libraries)
    list(TRANSFORM ARGN PREPEND open5gs/)
    add_library(${name} MODULE open5gs/daemon.c open5gs/record.c ${ARGN})
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
    target_link_libraries(${name} PRIVATE clhsm_headers ${libraries} ${CMAKE_DL_LIBS})
    install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()
pkg_search_module(BSON REQUIRED IMPORTED_TARGET libbson-1.0 bson2)
clhsm_add_shim(clhsm-open5gs "clhsm-sidf;clhsm-arpf" hex.c token.c udm.c udm_sucis.c udm_vectors.c)
clhsm_add_shim(clhsm-open5gs-udr PkgConfig::BSON database.c hex.c udr.c)
clhsm_add_shim(clhsm-open5gs-hss "clhsm-arpf;PkgConfig::BSON" database.c hss.c token.c)
install(DIRECTORY free5gc/ DESTINATION share/clhsm/free5gc)
