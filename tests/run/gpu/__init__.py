"""A package, so that bench/gpu.py cannot take its name."""
