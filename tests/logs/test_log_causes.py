"""The table of messages, and the choice of one cause. No program here prints these lines."""

import ast
import re

import pytest

from support.logs import CANNOT_LOAD, cause, commands, explain
from support.product import REPOSITORY, words

SAMPLES = {"number": "7", "ranks": "3", "host": "n2", "version": "9.1", "wanted": "9.2"}
SAMPLES |= {"symbol": "solve", "name": "part", "library": "libpart.so"}
ENTRY = re.compile(r'\{CODE_(\w+), LOG_(\w+), STEP_\w+,\s*((?:"(?:[^"\\]|\\.)*"\s*)+)')
TABLE = ENTRY.findall((REPOSITORY / "src/rules/log_messages.def").read_text())


def line_for(wording):
    text = wording.removeprefix("+").removesuffix("$").replace("*", " some ")
    return re.sub(r"\{(\w+)\}", lambda name: SAMPLES.get(name[1], f"/w/{name[1]}"), text)


@pytest.mark.parametrize("code", sorted({code for code, _, _ in TABLE}))
def test_no_wording_is_hidden_by_another(code):
    """The twin of each is the same line as a program's remark, which is no error."""
    for _, weight, says in (entry for entry in TABLE if entry[0] == code):
        lines = [line_for(wording) for wording in ast.literal_eval(f"({says})").split("\n")]
        for line in lines:
            report = explain(line + "\n")
            assert report.codes == [code.lower().replace("_", "-")], line
            assert bool(report.errors) == (weight not in ("WARNING", "NOTE")), line
            assert not re.search("[{}]|  | ,", report.findings[0]["summary"]), line
        assert explain("".join(f"INFO: handled: {line}\n" for line in lines)).errors == []


TIME_LIMIT = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2027-01-02 DUE TO TIME LIMIT ***"
WATCHDOG = "[rank0]:[E102 Group.cpp:5] [Rank 0] Watchdog caught collective operation timeout: Work"
FULL_CARD = "[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
ABORT = "MPI_ABORT was invoked on rank 1 in communicator MPI_COMM_WORLD"
OLD_DRIVER = "a.py:1: UserWarning: CUDA initialization: The NVIDIA driver on your system is too old"
JCUDA = """Exception in thread "main" java.lang.UnsatisfiedLinkError: Error while loading
java.lang.UnsatisfiedLinkError: no JCublas2-12.0.0-linux-x86_64 in java.library.path
\tat java.lang.ClassLoader.loadLibrary(ClassLoader.java:1867)
java.lang.UnsatisfiedLinkError: /tmp/libJCublas2.so: libcublas.so.12: cannot open shared object file
"""


@pytest.mark.parametrize(
    "lines, code",
    [
        ([CANNOT_LOAD, TIME_LIMIT], "library-not-found"),
        ([WATCHDOG, FULL_CARD, ABORT], "gpu-out-of-memory"),
        ([WATCHDOG, TIME_LIMIT], "collective-timeout"),
        ([TIME_LIMIT, "srun: error: n1: task 0: Terminated"], "job-cancelled"),
        ([OLD_DRIVER, "RuntimeError: No CUDA GPUs are available"], "cuda-driver-too-old"),
        (["job: line 2: module: command not found", "step 1", ABORT], "job-failed"),
        ([JCUDA.replace("libcublas.so.12", "libcuda.so.1")], "cuda-driver-missing"),
    ],
)
def test_one_cause(lines, code):
    cause("\n".join(lines), code)


def test_the_second_of_two_traces_has_the_cause():
    finding = cause(JCUDA, "library-not-found")
    assert finding["summary"] == "/tmp/libJCublas2.so cannot load libcublas.so.12"
    assert commands(finding) == ["jobdoctor libs /tmp/libJCublas2.so"]
    assert finding["locations"][0]["line"] == 4


def test_a_command_names_only_what_the_cause_is_about():
    log = (
        "job: line 1: /opt/lmod: No such file or directory\njob: line 2: mpirun: command not found"
    )
    assert commands(cause(log, "program-not-found")) == []
    finding = cause("Could not load library cudnn64_8.dll. Error code 126", "library-not-found")
    assert commands(finding) == [] and "full path of cudnn64_8.dll" in finding["fixes"][0]["text"]
    log = "Unable to load any of {libcudnn_ops.so.9.1, libcudnn_ops.so.9}"
    assert cause(log, "library-not-found")["summary"].endswith(" libcudnn_ops.so.9.1")


def test_a_script_is_offered_to_run_only_if_it_is_the_whole_job():
    log = 'File "/w/train.py", line 1, in <module>\nRuntimeError: CUDA out of memory\n'
    assert commands(cause(log, "gpu-out-of-memory")) == ["jobdoctor run -- python3 /w/train.py"]
    assert commands(cause(log + "errors.ChildFailedError:", "gpu-out-of-memory")) == []


def test_an_unexplained_failure_points_at_the_exception():
    finding = cause(f"Traceback (most recent call last):\nKeyError: 3\n{ABORT}", "job-failed")
    assert "Traceback" in words(finding)
    assert [place["line"] for place in finding["locations"]] == [3, 1]


def test_windows_paths_are_quoted_for_windows():
    path = r"C:\Program Files (x86)\app\solver.dll"
    log = f"java.lang.UnsatisfiedLinkError: {path}: Can't find dependent libraries\r\n"
    assert commands(cause(log, "library-not-found")) == [f'jobdoctor libs "{path}"']
    assert commands(cause(log.replace("app", "%app%"), "library-not-found")) == []


MISSING = "cannot open shared object file: No such file or directory"


@pytest.mark.parametrize(
    "line",
    [
        "2027-01-02 17:00:00.1: W tensorflow/dso_loader.cc:64] Could not load dynamic library "
        f"'libnvinfer.so.7'; dlerror: libnvinfer.so.7: {MISSING}; LD_LIBRARY_PATH: /lib",
        "2027-01-02 17:00:00.1: E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE",
        f"n1:7:7 [0] NCCL INFO NET/Plugin : Plugin load returned 2 : libnccl-net.so: {MISSING}",
        f"[n1:7] mca_base_component_repository_open: unable to open mca_btl_x: libx.so: {MISSING}",
        f"[1.5] [n1:7 :0] module.c:72 UCX  DEBUG ignoring 'libuct_cuda.so.0: {MISSING}'",
        "W0102 17:00:00.123456 7 loader.cc:9] libplug.so: undefined symbol: solve",
        "CUDA out of memory, retrying with half the batch",
        "reply 7: lorem ipsum [message truncated]",
        '    raise RuntimeError("CUDA out of memory")',
        "+ grep -c 'CUDA out of memory' old.log",
    ],
)
def test_chatter_raises_no_alarm(line):
    report = explain(line + "\n")
    assert report.status == 3 and all(each["severity"] == "note" for each in report.findings)
    assert explain(f"{line}\n{FULL_CARD}\n").errors == ["gpu-out-of-memory"]
