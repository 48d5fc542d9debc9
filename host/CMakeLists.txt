add_library(clhsm_host STATIC
    backends/backend.cpp
    backends/chunk.cpp
    backends/native_backend.cpp
    backends/opencl_backend.cpp
    backends/openssl_backend.cpp
    backends/spot_check.cpp
    background.cpp
    binary_cache.cpp
    crypto/aes_ctr.cpp
    crypto/blocks.cpp
    crypto/cipher.cpp
    crypto/curves.cpp
    crypto/ec_key.cpp
    crypto/hash.cpp
    crypto/key.cpp
    crypto/library.cpp
    crypto/mac.cpp
    crypto/milenage.cpp
    crypto/modular_keys.cpp
    crypto/tuak.cpp
    engine.cpp
    example_batch.cpp
    opencl/crew.cpp
    opencl/job.cpp
    opencl/programs.cpp
    opencl/runtime.cpp
    opencl/station.cpp
    operations/authentication.cpp
    operations/ecdsa.cpp
    operations/ecies.cpp
    operations/generator_table.cpp
    operations/milenage_kernel.cpp
    operations/rsa.cpp
    operations/signatures.cpp
    operations/suci.cpp
    saved_tuning.cpp
    scheduling/corrections.cpp
    scheduling/gathered_batch.cpp
    scheduling/gathering_judge.cpp
    scheduling/host_team.cpp
    scheduling/keeper.cpp
    scheduling/occupancy.cpp
    scheduling/plan.cpp
    scheduling/request_queue.cpp
    scheduling/roster.cpp
    scheduling/round.cpp
    scheduling/scheduler.cpp
    scheduling/speed_record.cpp
    scheduling/split.cpp
    settings.cpp
    survey/candidates.cpp
    survey/fresh_examples.cpp
    survey/thorough_test.cpp
    survey/tuner.cpp
    thread_pool.cpp)
if(CLHSM_CHECKING)
    target_sources(clhsm_host PRIVATE backends/bound_violation.cpp)
endif()
target_compile_definitions(clhsm_host PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(clhsm_host PUBLIC clhsm_support OpenCL::OpenCL OpenSSL::Crypto Threads::Threads)

clhsm_add_kernels(clhsm_host host/kernels "${PROJECT_SOURCE_DIR}/opencl/kernels")
