"""Trains a small perceptron on random data with JAX."""

import hashlib
import os

os.environ["XLA_FLAGS"] = "--xla_gpu_deterministic_ops=true --xla_gpu_autotune_level=0"

import jax  # noqa: E402
import numpy  # noqa: E402

STEPS, WIDTH, BATCH = 300, 4096, 8192


def loss(layers, batch):
    values = batch
    for layer in layers:
        values = jax.numpy.tanh(values @ layer)
    return ((values - batch) ** 2).mean()


@jax.jit
def step(layers, batch):
    slopes = jax.grad(loss)(layers, batch)
    return [layer - 0.1 * slope for layer, slope in zip(layers, slopes)]


assert jax.default_backend() == "gpu"
layers = [jax.random.normal(jax.random.key(seed), (WIDTH, WIDTH)) / 64 for seed in range(3)]
batch = jax.random.normal(jax.random.key(9), (BATCH, WIDTH))
for _ in range(STEPS):
    layers = step(layers, batch)
print("result", hashlib.sha256(numpy.asarray(layers[0]).tobytes()).hexdigest())
