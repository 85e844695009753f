// glibc fixes the size of static TLS at start-up. What dlopen brings must fit a small reserve.
#pragma once

#include "loader/process.h"

// The largest user among the objects from `first_new` on, if they surely do not fit; `detail` then
// says by how much. What earlier calls took is not counted: a model cannot be sure that they ran.
const struct loaded *tls_reserve_overflow(const struct process *process, size_t first_new,
                                          const char **detail);
