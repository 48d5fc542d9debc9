# Reads the standard library's headers, and any that are named, once for all of a target's files. This only saves time:
# the checking builds do without.
function(clhsm_precompile target)
    foreach(header algorithm array atomic chrono condition_variable deque filesystem functional map memory mutex
            optional set shared_mutex span string thread unordered_map vector ${ARGN})
        target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
    endforeach()
endfunction()
