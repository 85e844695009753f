"""Power iteration with CuPy, averaged over the ranks with mpi4py.

With --device-arrays, MPI gets CuPy's arrays as they are.
"""

import hashlib
import sys
import time

import cupy
from mpi4py import MPI

STEPS, SIDE, COLUMNS = 300, 8192, 2048

world = MPI.COMM_WORLD
random = cupy.random.default_rng(1)
matrix = random.random((SIDE, SIDE), dtype=cupy.float32)
vectors = random.random((SIDE, COLUMNS), dtype=cupy.float32)
start = time.perf_counter()
for _ in range(STEPS):
    vectors = matrix @ vectors
    largest = vectors.max(axis=0)
    if "--device-arrays" in sys.argv:
        cupy.cuda.get_current_stream().synchronize()
    else:
        largest = largest.get()
    total = largest.copy()
    world.Allreduce(largest, total)
    vectors /= cupy.asarray(total) / world.size
if world.rank == 0:
    print("result", hashlib.sha256(vectors.get().tobytes()).hexdigest())
    print("seconds", time.perf_counter() - start)
