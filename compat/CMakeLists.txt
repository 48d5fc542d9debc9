# A folder laid out like a Luna client's, so that a program's own build and loader find clhsm in it.
set(folder "${PROJECT_BINARY_DIR}/lib/clhsm/luna")
set(CLHSM_LUNA_FOLDER "${folder}" PARENT_SCOPE)
file(MAKE_DIRECTORY "${folder}/lib" "${folder}/samples/include")

# A program that is linked here asks the loader for the library's own name.
foreach(name libCryptoki2_64.so libclhsm.so)
    file(CREATE_LINK ../../../libclhsm.so "${folder}/lib/${name}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${P11_KIT_INCLUDE_DIR}/p11-kit" "${folder}/samples/include/p11-kit" SYMBOLIC)
foreach(header cryptoki_v2.h luna_mechanisms.h sfnt_extensions.h)
    configure_file(${header} "${folder}/samples/include/" COPYONLY)
endforeach()
foreach(header batch.h cryptoki.h cryptoki_constants.h luna.h luna_functions.h pdcp.h)
    configure_file("${PROJECT_SOURCE_DIR}/include/clhsm/${header}" "${folder}/samples/include/clhsm/${header}" COPYONLY)
endforeach()
file(WRITE "${folder}/Chrystoki.conf" "Chrystoki2 = {\n   LibUNIX64 = ${folder}/lib/libCryptoki2_64.so;\n}\n")

# The links are relative, so they hold under any prefix.
install(DIRECTORY "${folder}/lib" "${folder}/samples" DESTINATION lib/clhsm/luna)
install(CODE [[
    file(WRITE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/clhsm/luna/Chrystoki.conf"
        "Chrystoki2 = {\n   LibUNIX64 = ${CMAKE_INSTALL_PREFIX}/lib/clhsm/luna/lib/libCryptoki2_64.so;\n}\n")]])
