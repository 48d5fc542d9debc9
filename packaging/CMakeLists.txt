# What `cmake --install` and the Debian package hold, beyond the programs and libraries.
include(CMakePackageConfigHelpers)

install(DIRECTORY ../include/clhsm DESTINATION include)
install(DIRECTORY ../docs ../examples ../deploy DESTINATION share/doc/clhsm)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/clhsm)

# The host library's interface is these headers. Those that they include come along.
set(wanted host/engine.h host/error.h host/lattice/kem_suci.h host/lattice/operation.h host/operations/authentication.h
    host/operations/ecdsa.h host/operations/ecqv.h host/operations/suci.h host/packets/operation.h
    support/text.h)
set(taken "")
while(wanted)
    list(POP_FRONT wanted header)
    if(NOT header IN_LIST taken)
        list(APPEND taken ${header})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../${header})
        file(STRINGS ../${header} included REGEX "^#include \"")
        list(TRANSFORM included REPLACE "#include \"([^\"]*)\".*" "\\1")
        list(APPEND wanted ${included})
        get_filename_component(folder ${header} DIRECTORY)
        install(FILES ../${header} DESTINATION include/clhsm-host/${folder})
    endif()
endwhile()

set_target_properties(clhsm_host PROPERTIES OUTPUT_NAME clhsm-host)
foreach(name host support headers module)
    set_target_properties(clhsm_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
foreach(name sidf arpf rsu)
    set_target_properties(clhsm-${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS clhsm clhsm-bench RUNTIME DESTINATION bin)
install(TARGETS clhsm_host clhsm_support EXPORT host ARCHIVE DESTINATION lib INCLUDES DESTINATION include/clhsm-host)
install(TARGETS clhsm_headers clhsm_module clhsm-sidf clhsm-arpf clhsm-rsu EXPORT cryptoki LIBRARY DESTINATION lib
    INCLUDES DESTINATION include)
foreach(set host cryptoki)
    install(EXPORT ${set} NAMESPACE clhsm:: DESTINATION lib/cmake/clhsm)
endforeach()
write_basic_package_version_file(clhsm-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES clhsm-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/clhsm-config-version.cmake" DESTINATION lib/cmake/clhsm)
foreach(name clhsm clhsm-host)
    configure_file(${name}.pc.in ${name}.pc @ONLY)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc" DESTINATION lib/pkgconfig)
endforeach()

install(CODE [[
    get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
    file(WRITE "$ENV{DESTDIR}${prefix}/share/p11-kit/modules/clhsm.module" "module: ${prefix}/lib/libclhsm.so\n")]])

set(programs clhsm clhsm-bench)
if(TARGET clhsmd)
    list(APPEND programs clhsmd)
    install(FILES ../deploy/clhsmd.service DESTINATION lib/systemd/system)
    install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME clhsm.conf)
endif()
# The programs describe themselves, which takes running them.
if(NOT CMAKE_CROSSCOMPILING AND NOT CLHSM_CHECKING AND NOT CLHSM_RACES)
    foreach(program IN LISTS programs)
        add_custom_command(OUTPUT ${program}.1 ${program}.bash
            COMMAND ${program} --manual-page > ${program}.1
            COMMAND ${program} --bash-completion > ${program}.bash
            DEPENDS ${program})
        add_custom_target(${program}-description ALL DEPENDS ${program}.1)
        install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${program}.1" DESTINATION share/man/man1)
        install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${program}.bash" DESTINATION share/bash-completion/completions
            RENAME ${program})
    endforeach()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The clhsm project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "PKCS#11 module with OpenCL kernels, for 5G cores and roadside units")
set(CPACK_PACKAGE_DESCRIPTION "A software HSM that de-conceals SUCIs and verifies signatures in batches.
It is not tamper-resistant and not certified.")
# So that the files which name the prefix get /usr, and not the folder in which the package is put together.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, libipsec-mb1, libp11-kit-dev, libssl-dev, ocl-icd-opencl-dev")
include(CPack)
