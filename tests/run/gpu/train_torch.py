"""Trains torchvision's ResNet-18 on random images. With --profile, under PyTorch's own profiler."""

import contextlib
import hashlib
import os
import sys

import torch
import torchvision

STEPS, BATCH = 60, 256


def train():
    torch.manual_seed(1)
    model = torchvision.models.resnet18().cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for _ in range(STEPS):
        images = torch.randn(BATCH, 3, 224, 224, device="cuda")
        labels = torch.randint(1000, (BATCH,), device="cuda")
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimiser.step()
        loss.item()
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu().numpy()


def print_kernels(profiler):
    kernels = [
        event
        for event in profiler.profiler.kineto_results.events()
        if event.device_type() == torch.autograd.DeviceType.CUDA
        and not event.name().startswith(("Memcpy", "Memset"))
    ]
    print("launches", len(kernels))
    print("kernel_seconds", sum(event.duration_ns() for event in kernels) * 1e-9)


os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
torch.use_deterministic_algorithms(True)
watch = contextlib.nullcontext()
if "--profile" in sys.argv:
    watch = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
with watch as profiler:
    weights = train()
print("result", hashlib.sha256(weights.tobytes()).hexdigest())
if profiler:
    print_kernels(profiler)
