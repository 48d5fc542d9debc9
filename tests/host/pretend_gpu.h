/* A layer over OpenCL that passes CPU devices off as GPUs, and makes them misbehave. The tests link it. Preloaded
 * into another program it reads the environment: PRETEND_GPU names a fault, and PRETEND_GPUS how many GPUs to cut
 * each device into. */
#ifndef CLHSM_TESTS_PRETEND_GPU_H
#define CLHSM_TESTS_PRETEND_GPU_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The first CPU device becomes so many GPUs of one compute unit, and all other devices go. With 0 the layer is idle. */
void pretend_gpus(int count);

/* The fault starts once so many more kernels have been launched, and lasts until the next call. It is one of:
 *   "none"
 *   "unbuildable", "full", "gone"   builds, allocations, or all commands fail
 *   "old"                           the driver has OpenCL 1.1
 *   "silent"                        no kernel runs, and all seems well
 *   "garbling", "credulous"         results are wrong, or every verdict is good
 *   "stuck-listing", "stuck-building", "stuck-launching", "stuck-waiting"   those calls do not return */
void pretend_fault(const char* fault, long after_launches);

/* Limits faults in commands to the GPU with this index, or with -1 to none in particular. */
void pretend_culprit(int index);

/* While this is on, buffers outlive their release, and pretend_holds says whether any of them has these bytes. */
void pretend_keep_buffers(int is_on);
int pretend_holds(const void* bytes, size_t size);

/* Whether the GPUs say that they are integrated. */
void pretend_shared_memory(int is_on);

/* In all reads and writes so far. */
long pretend_copied_bytes(void);
/* Writes to a kernel's second argument, a table, while another queue has not finished with it. */
long pretend_clashes(void);
long pretend_launches(int index);
int pretend_stuck_threads(void);

#ifdef __cplusplus
}
#endif

#endif
