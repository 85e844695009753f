"""CuPy with mpi4py, through managed memory. usage: cupy_ranks.py right|early|device"""

import sys

import cupy
from mpi4py import MPI

way, world = sys.argv[1], MPI.COMM_WORLD
if way != "device":
    cupy.cuda.set_allocator(cupy.cuda.MemoryPool(cupy.cuda.malloc_managed).malloc)
values, total = cupy.arange(1 << 16, dtype=float), cupy.zeros(1 << 16)
cupy.RawKernel('extern "C" __global__ void idle() {}', "idle")((1,), (1,), ())
for _ in range(3):
    doubled = values * 2
    if way != "early":
        cupy.cuda.get_current_stream().synchronize()
    values = doubled + 1
    world.Allreduce(doubled, total)  # here
if not world.rank:
    print("finished")
