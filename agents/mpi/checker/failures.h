// A last look before MPI or the kernel ends the process.
#pragma once

void failures_prepare(void);
