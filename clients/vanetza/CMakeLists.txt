find_package(Vanetza QUIET CONFIG)
if(NOT Vanetza_FOUND)
    return()
endif()

add_library(clhsm-vanetza SHARED backend.cpp)
set_target_properties(clhsm-vanetza PROPERTIES SOVERSION 1 CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
target_link_options(clhsm-vanetza PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
target_link_libraries(clhsm-vanetza PRIVATE clhsm_road_token)
get_target_property(kind Vanetza::security TYPE)
if(kind STREQUAL SHARED_LIBRARY)
    target_link_libraries(clhsm-vanetza PRIVATE Vanetza::security)
    target_compile_definitions(clhsm-vanetza PRIVATE CLHSM_VANETZA_IS_SHARED)
else() # the program's own copy serves it
    target_include_directories(clhsm-vanetza SYSTEM PRIVATE
        $<TARGET_PROPERTY:Vanetza::security,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
install(TARGETS clhsm-vanetza LIBRARY DESTINATION lib)
install(FILES vanetza.h DESTINATION include/clhsm)
