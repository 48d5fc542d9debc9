add_library(clhsm_host STATIC
    backends/backend.cpp
    backends/chunk.cpp
    backends/key_tables.cpp
    backends/native_backend.cpp
    backends/native_builds.cpp
    backends/opencl_backend.cpp
    backends/openssl_backend.cpp
    backends/spot_check.cpp
    backends/tabled_verifying.cpp
    background.cpp
    binary_cache.cpp
    crypto/aes_ctr.cpp
    crypto/aes_schedule.cpp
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
    crypto/post_quantum_der.cpp
    crypto/post_quantum_key.cpp
    crypto/tuak.cpp
    engine.cpp
    example_batch.cpp
    lattice/examples.cpp
    lattice/factors.cpp
    lattice/kem_suci.cpp
    lattice/key_material.cpp
    lattice/lone_item.cpp
    lattice/operation.cpp
    lattice/pipelines.cpp
    opencl/device_keys.cpp
    opencl/job.cpp
    opencl/packet_station.cpp
    opencl/programs.cpp
    opencl/resident_packets.cpp
    opencl/runtime.cpp
    opencl/station.cpp
    operations/any_curve.cpp
    operations/authentication.cpp
    operations/ecdsa.cpp
    operations/ecqv.cpp
    operations/key_table.cpp
    operations/stored_point.cpp
    operations/ecies.cpp
    operations/generator_table.cpp
    operations/milenage_kernel.cpp
    operations/rsa.cpp
    operations/signatures.cpp
    operations/slh_dsa.cpp
    operations/suci.cpp
    packets/algorithms.cpp
    packets/chunk.cpp
    packets/host_kernels.cpp
    packets/ipsec_mb.cpp
    packets/key_expansion.cpp
    packets/keys.cpp
    packets/openssl_aes.cpp
    packets/operation.cpp
    packets/packet_host.cpp
    packets/pipelines.cpp
    packets/published.cpp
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
target_link_libraries(clhsm_host PUBLIC clhsm_support OpenCL::OpenCL OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS}
    PRIVATE $<BUILD_INTERFACE:clhsm_ipsec_mb>)

clhsm_add_kernels(clhsm_host host/kernels "${PROJECT_SOURCE_DIR}/opencl/kernels")
clhsm_add_kernels(clhsm_host host/lattice_kernels "${PROJECT_SOURCE_DIR}/opencl/lattice" LATTICE)
clhsm_add_kernels(clhsm_host host/packet_kernels "${PROJECT_SOURCE_DIR}/opencl/packets" PACKETS)
