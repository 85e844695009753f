// The memory that the latest copies and kernels use, and whether MPI's use of it conflicts.
#pragma once

#include "facts/mpi_gpu_use.h"
#include "pending_driver.h"
#include "pending_order.h"

// Either address may be 0.
void work_add_copy(struct ticket ticket, const char *function, uintptr_t target, uintptr_t source,
                   size_t bytes);
void work_add_kernel(struct ticket ticket, const struct signature *signature,
                     const void *const *arguments);
void work_find_conflict(const struct order *order, const struct gpu_question *question,
                        struct gpu_answer *answer);
