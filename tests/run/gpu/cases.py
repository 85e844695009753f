"""The jobs that are run on a real card, and what the report on each must say.

test_real_gpu_runs.py runs them, and test_recorded.py judges the facts that those runs left.
"""

from dataclasses import dataclass

from support.desk import alarms

SLOWER, WRONG, DEAD = "slower", "wrong", "dead"


@dataclass(frozen=True)
class Case:
    """A job. Its command and its neighbour's are shell words, which may start with variables."""

    name: str
    command: str
    neighbour: str = ""  # started first, outside the job; it prints a line once it is at work
    options: str = ""  # for `jobdoctor run`
    status: int = 0
    blame: str = "none"
    # A fault has the rest.
    code: str = ""
    harm: str = ""
    twin: str = ""


BUSY_CARD, IDLE_CARD = "./app busy-neighbour 60", "./app idle-neighbour 60"
BUSY_CORE = "taskset -c {} sh -c 'echo ready; while :; do :; done'"
ON_CARD = "-dm_mat_type aijcusparse -dm_vec_type cuda -use_gpu_aware_mpi 0"

HEALTHY = [
    Case("idle-neighbour", "./app resident 1200", IDLE_CARD),
    Case("other-core-busy", "taskset -c 2 ./app overlapped 25000", BUSY_CORE.format(5)),
    Case("one-rank", "mpirun -n 1 ./ranks card 120"),
    Case("threads-unbound", "mpirun -n 1 --bind-to none ./app threaded 80"),
    Case("overlapped", "./app overlapped 25000"),
    Case("short", "./app brief 6"),
    Case("line-info", "./app resident 200"),
    Case("pinned-copies", "./app pinned-copies 1200"),
    Case("no-copies", "./app brief 2500"),
    Case("whole-launches", "./app brief 300"),
    Case("machine-code", "./app-large resident 200"),
    Case("send", "mpirun -n 2 ./ranks send 120"),
    Case("long-waits", "./app resident-synchronised 1200", options="--check-gpu"),
    Case("static", "./static"),
    Case("petsc", f"./solve -ksp_max_it 2000 {ON_CARD}"),
    Case("petsc-short", f"./solve -ksp_max_it 60 {ON_CARD}"),
    Case("torch", "./python train_torch.py"),
    Case("torch-profiled", "./python train_torch.py --profile", blame="unknown"),
    Case("cupy", "mpirun -n 1 --bind-to none ./python iterate_cupy.py"),
    Case("jax", "./python train_jax.py"),
]


def fault(name, blame, code, harm, twin, command, neighbour=""):
    return Case(name, command, neighbour, blame=blame, code=code, harm=harm, twin=twin)


# fmt: off
FAULTS = [
    fault("busy-neighbour", "machine", "gpu-shared", SLOWER, "idle-neighbour",
          "./app resident 1200", BUSY_CARD),
    fault("core-busy", "machine", "cpu-shared", SLOWER, "other-core-busy",
          "taskset -c 2 ./app overlapped 25000", BUSY_CORE.format(2)),
    fault("petsc-busy-neighbour", "machine", "gpu-shared", SLOWER, "petsc",
          f"./solve -ksp_max_it 2000 {ON_CARD}", BUSY_CARD),

    fault("two-ranks-one-card", "launch", "gpu-shared", SLOWER, "one-rank",
          "mpirun -n 2 ./ranks card 120"),
    fault("threads-on-one-core", "launch", "cpu-binding", SLOWER, "threads-unbound",
          "mpirun -n 1 --bind-to hwthread ./app threaded 80"),
    fault("launch-blocking", "launch", "gpu-launch-blocking", SLOWER, "overlapped",
          "CUDA_LAUNCH_BLOCKING=1 ./app overlapped 25000"),
    fault("card-hidden", "launch", "gpu-unused", SLOWER, "short",
          "CUDA_VISIBLE_DEVICES= ./app brief 6"),
    fault("cupy-two-ranks", "launch", "gpu-shared", SLOWER, "cupy",
          "mpirun -n 2 --bind-to none ./python iterate_cupy.py"),

    fault("petsc-on-cpu", "application", "gpu-unused", SLOWER, "petsc-short",
          "./solve -ksp_max_it 60"),
    fault("debug-build", "application", "gpu-debug-build", SLOWER, "line-info",
          "./app-debug resident 200"),
    fault("pageable-copies", "application", "gpu-copy-bound", SLOWER, "pinned-copies",
          "./app pageable-copies 1200"),
    fault("many-copies", "application", "gpu-copy-bound", SLOWER, "no-copies",
          "./app brief-through-host 2500"),
    fault("tiny-launches", "application", "gpu-launch-bound", SLOWER, "whole-launches",
          "./app sliced 300"),
    fault("many-waits", "application", "gpu-launch-bound", SLOWER, "whole-launches",
          "./app sliced-synchronised 300"),
    fault("ptx-only", "application", "cuda-ptx-only", SLOWER, "machine-code",
          "CUDA_CACHE_PATH=empty-cache ./app-large-ptx resident 200"),
    fault("no-kernel-image", "application", "cuda-no-kernel-image", DEAD, "line-info",
          "./app-other-card resident 200"),
    fault("device-pointer", "application", "mpi-device-buffer", DEAD, "send",
          "mpirun -n 2 ./ranks send-device-pointer 120"),
    fault("cupy-device-arrays", "application", "mpi-device-buffer", DEAD, "cupy",
          "mpirun -n 1 --bind-to none ./python iterate_cupy.py --device-arrays"),
    fault("send-early", "application", "mpi-gpu-race", WRONG, "send",
          "mpirun -n 2 ./ranks send-early 120"),
]
# fmt: on

CUT_SHORT = [
    Case("crashing", "./app crashing 1000", status=128 + 11, blame="unknown"),
    Case("killed", "./app killed 1000", status=128 + 9, blame="unknown"),
]

CASES = {case.name: case for case in HEALTHY + FAULTS + CUT_SHORT}


def check_verdict(case, report):
    """A fault has one alarm, which is its cause. Any other job has none."""
    raised = [code for _, code in alarms(report)]
    expected = (case.blame, [case.code] if case.code else [])
    assert (report.json["blame"], raised) == expected, report.stdout
    assert report.json["blame_evidence"], report.stdout
