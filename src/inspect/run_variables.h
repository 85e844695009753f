// Which variable a buffer lies in, and what that variable holds where MPI was told to look.
#pragma once

#include "inspect/run_debug.h"

// `file` is the module of the buffer's owner. There may be several where variables share memory.
variables variables_holding(struct arena *arena, const struct debug_file *file,
                            const struct mpi_buffer *buffer);
