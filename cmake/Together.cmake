# Compiles each target's files in groups, which halves the time. The script keeps files apart that could see each
# other's private names. The product's ordinary build does without, and so shows that each file stands by itself.
function(clhsm_compile_together)
    find_package(Python3 REQUIRED)
    foreach(target IN LISTS ARGN)
        get_target_property(folder ${target} SOURCE_DIR)
        get_target_property(sources ${target} SOURCES)
        list(FILTER sources INCLUDE REGEX "^[^/$].*\\.cpp$") # generated files have whole paths
        list(FILTER sources EXCLUDE REGEX "catch_main")
        list(TRANSFORM sources PREPEND "${folder}/")
        list(JOIN sources "|" sources)
        if(sources)
            list(APPEND lists "${target}|${sources}")
        endif()
    endforeach()
    execute_process(COMMAND "${Python3_EXECUTABLE}" -B "${PROJECT_SOURCE_DIR}/scripts/group_sources.py" ${lists}
        OUTPUT_VARIABLE groups OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "\n" ";" groups "${groups}")
    foreach(group IN LISTS groups)
        string(REPLACE "|" ";" group "${group}")
        list(POP_FRONT group target name)
        set_source_files_properties(${group} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${name})
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
        # GCC takes an included file for a header, in which a private type would be a mistake.
        target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    endforeach()
endfunction()

# Appends the targets of a folder, and of all below it, to the list `result`.
function(clhsm_find_targets result folder)
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
    foreach(inner IN LISTS folders)
        clhsm_find_targets(${result} "${inner}")
    endforeach()
    set(${result} ${${result}} ${targets} PARENT_SCOPE)
endfunction()
