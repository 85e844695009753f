"""Rank 1 receives ints as floats if there is an argument."""

import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
if world.rank == 0:
    world.Send([array("i", [1, 2]), MPI.INT], 1)  # here
else:
    world.Recv([array("i", [0, 0]), MPI.FLOAT if sys.argv[1:] else MPI.INT], 0)  # here
total = world.Dup().allreduce(21)
if world.rank == 0:
    print(total)
