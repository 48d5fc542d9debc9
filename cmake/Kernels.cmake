# Builds kernels into a target twice: as source for OpenCL, and as objects for the native back end.

find_program(CLHSM_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14 REQUIRED
    DOC "Compiles the OpenCL C kernels for the host")

# Instruction set, field form and lanes, the fastest first.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(CLHSM_NATIVE_BUILDS baseline:f64:2 baseline:i32:2)
elseif(CLHSM_RACES)
    # Kernels share nothing between threads, and one build takes their host code along every path.
    set(CLHSM_NATIVE_BUILDS baseline:i32:2)
elseif(CLHSM_CHECKING)
    # Bounds do not depend on the lanes, so one build of each form is enough.
    set(CLHSM_NATIVE_BUILDS avx512:u52:8 avx2:f64:4 baseline:i32:2)
else()
    set(CLHSM_NATIVE_BUILDS avx512:u52:8 avx512:f64:8 avx2:f64:4 avx512:i32:8 avx2:i32:4 baseline:i32:2)
endif()
# The packet, authentication and lattice kernels have no field, and their lanes are half as wide.
list(TRANSFORM CLHSM_NATIVE_BUILDS REPLACE "avx512:.*" avx512:i32:16 OUTPUT_VARIABLE CLHSM_PACKET_BUILDS)
list(TRANSFORM CLHSM_PACKET_BUILDS REPLACE "avx2:.*" avx2:i32:8)
list(TRANSFORM CLHSM_PACKET_BUILDS REPLACE "baseline:.*" baseline:i32:4)
list(REMOVE_DUPLICATES CLHSM_PACKET_BUILDS)
# A lone item takes the baseline's integer build of a lattice kernel, so that has one lane.
list(TRANSFORM CLHSM_PACKET_BUILDS REPLACE "baseline:.*" baseline:i32:1 OUTPUT_VARIABLE CLHSM_LATTICE_BUILDS)
if("baseline:f64:2" IN_LIST CLHSM_NATIVE_BUILDS)
    list(PREPEND CLHSM_LATTICE_BUILDS baseline:f64:4)
endif()
# These stages of the curves' pipelines have no field either. Eight lanes fill AVX2, and more would slow a lone item.
set(CLHSM_FIELDLESS_KERNELS ecdsa_digest ecdsa_sha256 ecqv_scalar suci_open)
list(TRANSFORM CLHSM_PACKET_BUILDS REPLACE ":16" ":8" OUTPUT_VARIABLE CLHSM_FIELDLESS_BUILDS)
set(CLHSM_FLAGS_avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mprefer-vector-width=512 -mfma)
set(CLHSM_FLAGS_avx2 -mavx2 -mfma)
set(CLHSM_FLAGS_f64 -DFIELD_F64=1)
set(CLHSM_FLAGS_i32 -DFIELD_F64=0)
set(CLHSM_FLAGS_u52 -DFIELD_F64=0 -DFIELD_U52=1 -mavx512ifma)

set(CLHSM_KERNEL_FLAGS -x cl -cl-std=CL1.2 -cl-no-stdinc -fPIC -fvisibility=hidden -Wall -Wextra -Wpedantic -Wno-psabi
    "-I${PROJECT_SOURCE_DIR}/opencl")
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND CLHSM_KERNEL_FLAGS -Xclang -cl-ext=+cl_khr_fp64) # which clang assumes only for x86
endif()
if(CMAKE_CROSSCOMPILING)
    list(APPEND CLHSM_KERNEL_FLAGS "--target=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
endif()
if(CLHSM_CHECKING)
    list(APPEND CLHSM_KERNEL_FLAGS -O1 -gline-tables-only -DCHECKING ${CLHSM_SANITIZERS})
else()
    list(APPEND CLHSM_KERNEL_FLAGS -O2 -Wframe-larger-than=32768)
endif()
if(CLHSM_WERROR)
    list(APPEND CLHSM_KERNEL_FLAGS -Werror)
endif()

# Each .cl file in `directory` holds one kernel of the same name. They are declared in "<module>.h", as constants of
# type Kernel in clhsm::host::kernels. A last argument, PACKETS, says that they have the packet kernels' signature,
# WORDS that they have only those kernels' builds, and LATTICE that they have the lattice kernels' builds.
function(clhsm_add_kernels target module directory)
    set(wanted_builds ${CLHSM_NATIVE_BUILDS})
    set(type NativeFunction)
    if(ARGN STREQUAL "PACKETS")
        set(wanted_builds ${CLHSM_PACKET_BUILDS})
        set(type PacketFunction)
        set(before "nullptr, ")
    elseif(ARGN STREQUAL "WORDS")
        set(wanted_builds ${CLHSM_PACKET_BUILDS})
    elseif(ARGN STREQUAL "LATTICE")
        set(wanted_builds ${CLHSM_LATTICE_BUILDS})
    endif()
    set(generated "${PROJECT_BINARY_DIR}/generated")
    file(GLOB sources CONFIGURE_DEPENDS "${directory}/*.cl")
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/opencl/*.h" "${directory}/*.h")
    file(MAKE_DIRECTORY "${generated}/${module}")

    foreach(source IN LISTS sources)
        get_filename_component(name "${source}" NAME_WE)
        set(stem "${generated}/${module}/${name}")
        add_custom_command(OUTPUT "${stem}.inc"
            COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${source}" "-DROOT=${PROJECT_SOURCE_DIR}/opencl" "-DOUTPUT=${stem}.inc"
                -P "${PROJECT_SOURCE_DIR}/cmake/EmbedKernel.cmake"
            DEPENDS "${source}" ${headers} "${PROJECT_SOURCE_DIR}/cmake/EmbedKernel.cmake"
            COMMENT "Embedding kernel ${name}" VERBATIM)
        target_sources(${target} PRIVATE "${stem}.inc")

        set(builds "")
        set(own_builds ${wanted_builds})
        if(name IN_LIST CLHSM_FIELDLESS_KERNELS)
            set(own_builds ${CLHSM_FIELDLESS_BUILDS})
        endif()
        foreach(build IN LISTS own_builds)
            string(REPLACE ":" ";" parts "${build}")
            list(POP_FRONT parts instructions form lanes)
            set(prefix "clhsm_${instructions}_${form}_")
            set(object "${stem}.${instructions}.${form}.o")
            string(APPEND builds "    {{InstructionSet::${instructions}, FieldForm::${form}}, ${lanes}, ${before}${prefix}${name}},\n")
            add_custom_command(OUTPUT "${object}"
                COMMAND "${CLHSM_CLANG}" ${CLHSM_KERNEL_FLAGS} ${CLHSM_FLAGS_${instructions}} ${CLHSM_FLAGS_${form}}
                    -DLANES=${lanes} -DNATIVE=${prefix} -c "${source}" -o "${object}"
                DEPENDS "${source}" ${headers}
                COMMENT "Building kernel ${name} (${instructions}, ${form})" VERBATIM)
            target_sources(${target} PRIVATE "${object}")
            string(APPEND definitions "extern \"C\" ${type} ${prefix}${name};\n")
        endforeach()

        set_property(TARGET ${target} APPEND PROPERTY CLHSM_KERNELS "&${name}")
        string(APPEND declarations "extern const Kernel ${name};\n")
        string(APPEND definitions "constexpr NativeBuild ${name}_builds[] = {\n${builds}};\n"
            "constexpr Kernel ${name}{\"${name}\",\n#include \"${module}/${name}.inc\"\n, ${name}_builds};\n\n")
    endforeach()

    set_property(TARGET ${target} APPEND PROPERTY CLHSM_KERNEL_HEADERS "#include \"${module}.h\"\n")
    set(open "namespace clhsm::host::kernels {\n")
    file(GENERATE OUTPUT "${generated}/${module}.h" CONTENT "#pragma once\n#include \"host/core/kernel.h\"\n${open}${declarations}}\n")
    file(GENERATE OUTPUT "${generated}/${module}.cpp" CONTENT "#include \"${module}.h\"\n${open}${definitions}}\n")
    set_source_files_properties("${generated}/${module}.cpp" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
    target_sources(${target} PRIVATE "${generated}/${module}.cpp")
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${generated}>")
endfunction()

# Writes "<module>.h", in which the array `all` points to every kernel that has been added to the target.
function(clhsm_list_kernels target module)
    get_target_property(headers ${target} CLHSM_KERNEL_HEADERS)
    get_target_property(addresses ${target} CLHSM_KERNELS)
    list(JOIN headers "" headers)
    list(JOIN addresses ", " addresses)
    file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/generated/${module}.h" CONTENT
        "#pragma once\n${headers}#include <array>\nnamespace clhsm::host::kernels {\nconstexpr std::array all{${addresses}};\n}\n")
endfunction()
