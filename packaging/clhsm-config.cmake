# find_package(clhsm) gives clhsm::headers, clhsm::module, clhsm::sidf and clhsm::rsu.
# COMPONENTS host gives clhsm::host, which needs the development files of OpenCL and OpenSSL.
include(CMakeFindDependencyMacro)
include("${CMAKE_CURRENT_LIST_DIR}/cryptoki.cmake")

foreach(clhsm_component IN LISTS clhsm_FIND_COMPONENTS)
    if(clhsm_component STREQUAL "host")
        find_dependency(OpenCL)
        find_dependency(OpenSSL 3.0 COMPONENTS Crypto)
        find_dependency(Threads)
        include("${CMAKE_CURRENT_LIST_DIR}/host.cmake")
    elseif(NOT TARGET clhsm::${clhsm_component} AND clhsm_FIND_REQUIRED_${clhsm_component})
        set(clhsm_FOUND FALSE)
        set(clhsm_NOT_FOUND_MESSAGE "clhsm has no component ${clhsm_component}")
    endif()
endforeach()
