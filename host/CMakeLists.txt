add_library(clhsm_host STATIC
    backends/backend.cpp
    backends/key_tables.cpp
    backends/native_backend.cpp
    backends/opencl_backend.cpp
    backends/openssl_backend.cpp
    backends/tabled_verifying.cpp
    cache/binary_cache.cpp
    cache/saved_tuning.cpp
    core/chunk.cpp
    core/example_batch.cpp
    core/examples.cpp
    core/kernel.cpp
    core/settings.cpp
    crypto/aes_ctr.cpp
    crypto/blocks.cpp
    crypto/butterfly.cpp
    crypto/cipher.cpp
    crypto/curves.cpp
    crypto/ec_key.cpp
    crypto/hash.cpp
    crypto/hmac_sha256.cpp
    crypto/key.cpp
    crypto/library.cpp
    crypto/mac.cpp
    crypto/milenage.cpp
    crypto/milenage_256.cpp
    crypto/modular_keys.cpp
    crypto/rijndael.cpp
    crypto/tuak.cpp
    diagnostics/candidates.cpp
    diagnostics/kernel_resources.cpp
    diagnostics/thorough_test.cpp
    diagnostics/tuner.cpp
    engine.cpp
    lattice/examples.cpp
    lattice/factors.cpp
    lattice/falcon.cpp
    lattice/falcon_examples.cpp
    lattice/falcon_key.cpp
    lattice/kem_suci.cpp
    lattice/key_material.cpp
    lattice/lone_item.cpp
    lattice/operation.cpp
    lattice/pipelines.cpp
    lattice/post_quantum_der.cpp
    lattice/post_quantum_key.cpp
    native/builds.cpp
    opencl/chunk_memory.cpp
    opencl/chunk_queue.cpp
    opencl/device.cpp
    opencl/device_keys.cpp
    opencl/job.cpp
    opencl/packet_queue.cpp
    opencl/programs.cpp
    opencl/resident_packets.cpp
    opencl/runners.cpp
    opencl/runtime.cpp
    opencl/spot_check.cpp
    operations/any_curve.cpp
    operations/authentication.cpp
    operations/authentication_kernels.cpp
    operations/catalogue.cpp
    operations/ecdsa.cpp
    operations/ecdsa_signing.cpp
    operations/ecies.cpp
    operations/ecqv.cpp
    operations/generator_table.cpp
    operations/hss.cpp
    operations/key_table.cpp
    operations/rewrapping.cpp
    operations/rsa.cpp
    operations/signatures.cpp
    operations/slh_dsa.cpp
    operations/slh_dsa_examples.cpp
    operations/slh_dsa_hashes.cpp
    operations/slh_dsa_verifying.cpp
    operations/stored_point.cpp
    operations/suci.cpp
    operations/v2x_decryption.cpp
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
    packets/short_aes.cpp
    scheduling/batch_queue.cpp
    scheduling/core_gathering.cpp
    scheduling/corrections.cpp
    scheduling/device_list.cpp
    scheduling/device_supervisor.cpp
    scheduling/gathered_batch.cpp
    scheduling/gathering_policy.cpp
    scheduling/host_backends.cpp
    scheduling/occupancy.cpp
    scheduling/plan.cpp
    scheduling/round.cpp
    scheduling/scheduler.cpp
    scheduling/speed_record.cpp
    scheduling/split.cpp
    threads/background.cpp
    threads/thread_pool.cpp)
clhsm_precompile(clhsm_host)
if(CLHSM_CHECKING)
    target_sources(clhsm_host PRIVATE native/bound_violation.cpp)
endif()
target_compile_definitions(clhsm_host PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(clhsm_host PUBLIC clhsm_support OpenCL::OpenCL OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS}
    PRIVATE $<BUILD_INTERFACE:clhsm_ipsec_mb>)

set(kernels "${PROJECT_SOURCE_DIR}/opencl/kernels")
clhsm_add_kernels(clhsm_host host/kernels/authentication "${kernels}/authentication" WORDS)
clhsm_add_kernels(clhsm_host host/kernels/curves "${kernels}/curves")
clhsm_add_kernels(clhsm_host host/kernels/hash_based "${kernels}/hash_based" WORDS)
clhsm_add_kernels(clhsm_host host/kernels/lattice "${kernels}/lattice" LATTICE)
clhsm_add_kernels(clhsm_host host/kernels/packets "${kernels}/packets" PACKETS)
clhsm_list_kernels(clhsm_host host/kernels/all)
