"""Extensions inside the interpreter, and the libraries that packages bring."""

import sys

import pytest

from support.desk import (
    advice,
    alarms,
    compile_library,
    compile_program,
    files_below,
    is_quiet,
    loaded,
    require,
    run,
    sole_alarm,
    write_archive,
)
from support.fake_driver import build_driver
from support.product import words
from support.python import PYTHON, SITE, extension

JOB = "python -c 'import pack; print(\"done\")'"
CORE = f"{SITE}/pack/_core.abi3.so"
BUNDLED = "-Wl,-rpath,$ORIGIN/../nvidia/cudnn/lib"


@pytest.fixture
def pack(python):
    python.write(f"{SITE}/pack/__init__.py", "from . import _core\n")
    return python


def wheel_of(desk, requirements=""):
    members = files_below(desk / SITE)
    members["pack-1.dist-info/METADATA"] = f"Name: pack\n{requirements}"
    return write_archive(desk / "pack-1-py3-none-any.whl", members)


def versioned(desk, path, *versions):
    """A library that has the function from_VERSION in each version."""
    script = "".join(f"{each} {{ from_{each.replace('.', '_')}; }};" for each in versions)
    source = "".join(f"from_{each.replace('.', '_')}() {{}}" for each in versions)
    return compile_library(desk / path, source, f"-Wl,--version-script={desk.write('v', script)}")


def test_extension_may_rely_on_the_interpreter(pack):
    extension(pack / CORE, "PyErr_Clear();")
    assert pack.is_healthy(JOB).findings == []
    for target in CORE, SITE, wheel_of(pack):
        assert is_quiet(pack.libs(target)).findings == []


def test_extension_needs_what_this_python_lacks(pack):
    extension(pack / CORE, "PyFuture_Thing();")
    pack.is_broken(JOB, "undefined symbol: PyFuture_Thing", "symbol-undefined")
    sole_alarm(pack.libs(CORE), "symbol-undefined")


def test_extension_for_another_python(pack):
    tag = f"cpython-3{sys.version_info.minor - 1}-x86_64-linux-gnu"
    extension(pack / SITE / f"pack/_core.{tag}.so")
    finding = pack.is_broken(JOB, "ImportError", "wrong-architecture")
    assert "another version of Python" in words(finding) and "reinstall" in advice(finding)


def test_underlinked_extension(pack):
    """The driver is a stand-in. Python binds at once, so the call need not be made."""
    pack.env["LD_LIBRARY_PATH"] = build_driver(pack / "driver")
    extension(pack / CORE, "if (module.count < 0) cuInit(0);")
    finding = pack.is_broken(JOB, "undefined symbol: cuInit", "symbol-undefined")
    assert "not linked against libcuda.so.1" in finding["summary"]
    pack.is_repaired(finding)
    for target in SITE, wheel_of(pack, "Requires-Dist: other"):
        sole_alarm(pack.libs(target), "symbol-undefined")


@pytest.mark.parametrize("how", ["by pattern", "globally"])
def test_package_loads_a_library_before_its_extension(pack, how):
    """As torch does with NVIDIA's wheels, and with libtorch_global_deps."""
    if how == "by pattern":
        library = compile_library(pack / SITE / "nvidia/x/lib/libhelper.so.1", "help() {}")
        extension(pack / CORE, "help();", library)
        load = "for p in glob.glob(HERE + '/../nvidia/*/lib/*.so.*'): ctypes.CDLL(p)"
    else:
        compile_library(pack / SITE / "pack/lib/libdeps.so", "help() {}")
        extension(pack / CORE, "help();")
        load = "ctypes.CDLL(os.path.join(HERE, 'lib', 'libdeps.so'), mode=ctypes.RTLD_GLOBAL)"
    code = "library-not-found" if how == "by pattern" else "symbol-undefined"
    pack.is_broken(JOB, "ImportError", code)

    head = "import ctypes, glob, os\nHERE = os.path.dirname(__file__)"
    pack.write(f"{SITE}/pack/__init__.py", f"{head}\n{load}\nfrom . import _core\n")
    assert pack.is_healthy(JOB).findings == []
    for target in CORE, SITE, wheel_of(pack):
        assert is_quiet(pack.libs(target)).findings == []


def test_ctypes_in_the_script(python):
    compile_library(python / "lib/libhelper.so", "help() {}")
    python.write("job.py", "import ctypes\nlib = ctypes.CDLL('libhelper.so')\nprint('done')")
    python.is_repaired(python.is_broken("python job.py", "cannot open", "library-not-found"))


def test_site_library_hides_a_bundled_one(pack):
    bundled = compile_library(pack / SITE / "nvidia/cudnn/lib/libdnn.so.9", "old() {} new() {}")
    extension(pack / CORE, "new();", bundled, BUNDLED)
    pack.env["LD_LIBRARY_PATH"] = pack / "site"
    pack.write("site/libdnn.so.9", bundled)
    assert pack.is_healthy(JOB).findings == []

    compile_library(pack / "site/libdnn.so.9", "old() {}")
    finding = pack.is_broken(JOB, "undefined symbol: new", "library-shadowed")
    assert "nvidia/cudnn/lib/libdnn.so.9" in finding["summary"]
    pack.is_repaired(finding)


def test_hidden_bundle_whose_version_is_checked_at_run_time(pack):
    """Nothing fails to link, as when TensorFlow finds an older cuDNN."""
    bundled = compile_library(pack / SITE / "nvidia/cudnn/lib/libdnn.so.9", "ask() { return 6; }")
    extension(pack / CORE, 'if (ask() < 6) puts("too old"), exit(1);', bundled, BUNDLED)
    extension(pack / SITE / "pack/_second.abi3.so")
    pack.env["LD_LIBRARY_PATH"] = pack / "site"
    compile_library(pack / "site/libdnn.so.9", "ask() { return 5; }")
    pack.is_repaired(pack.is_broken(JOB, "too old", "library-shadowed", "warning"))
    sole_alarm(pack.libs(SITE), "library-shadowed", "warning")


def test_site_library_hides_a_part_that_cudnn_opens(pack):
    source = """#include <dlfcn.h>
        ask() { return ((int (*)())dlsym(dlopen("libcudnn_graph.so.9", RTLD_NOW), "part"))(); }"""
    folder = pack / SITE / "nvidia/cudnn/lib"
    cudnn = compile_library(folder / "libcudnn.so.9", source, "-Wl,-rpath,$ORIGIN")
    for part in "graph", "ops":
        compile_library(folder / f"libcudnn_{part}.so.9", "part() { return 6; }")
    extension(pack / CORE, 'if (ask() < 6) puts("too old"), exit(1);', cudnn, BUNDLED)
    pack.is_healthy(JOB)
    pack.env["LD_LIBRARY_PATH"] = pack / "site"
    compile_library(pack / "site/libcudnn_graph.so.9", "part() { return 5; }")
    pack.is_repaired(pack.is_broken(JOB, "too old", "library-shadowed", "warning"))


def test_interpreters_own_old_libstdcxx(pack):
    """A conda interpreter has an RPATH, which its extensions inherit and no variable beats."""
    require("patchelf", "g++")
    (pack / "venv/bin/python").unlink()
    interpreter = pack.write("venv/bin/python", PYTHON)
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", interpreter)
    extension(pack / CORE, "_ZSt19uncaught_exceptionsv();", "-lstdc++")
    pack.is_healthy(JOB)

    versioned(pack, "venv/lib/libstdc++.so.6", "GLIBCXX_3.4")
    finding = pack.is_broken(JOB, "GLIBCXX_3.4.22' not found", "library-shadowed")
    assert "LD_PRELOAD=" in pack.is_repaired(finding)


def test_wheel_for_another_cuda_major(pack):
    compile_library(pack / SITE / "nvidia/cu99/lib/libcudart.so.99", "cudaFree() {}")
    wanted = compile_library(pack / "libcudart.so.98", "cudaFree() {}")
    extension(pack / CORE, "cudaFree();", wanted)
    wanted.unlink()
    finding = pack.is_broken(JOB, "libcudart.so.98: cannot open", "library-not-found")
    assert "you have libcudart.so.99" in words(finding)


@pytest.mark.parametrize("majors", [(12, 12), (12, 13)])
def test_mixed_cuda_majors(pack, majors):
    for name, major in zip(("pack/_core", "other"), majors):
        runtime = compile_library(pack / f"cuda/libcudart.so.{major}", "cudaFree() {}")
        extension(pack / SITE / f"{name}.abi3.so", "", runtime, f"-Wl,-rpath,{runtime.parent}")
    report = pack.check("python -c 'import pack, other'")
    assert alarms(report) == [("warning", "cuda-versions-mixed")] * (majors[0] != majors[1])


def test_package_picks_among_builds(pack):
    """As mpi4py does for each MPI: one build that loads is enough."""
    absent = compile_library(pack / "libabsent.so.1", "")
    tag = f"cpython-3{sys.version_info.minor}-x86_64-linux-gnu"
    extension(pack / SITE / f"pack/_core.aaa.{tag}.so", "", absent)
    chosen = extension(pack / SITE / f"pack/_core.bbb.{tag}.so")
    absent.unlink()
    assert loaded(is_quiet(pack.check(JOB)), chosen.name)["path"] == str(chosen)
    is_quiet(pack.libs(SITE))


def test_wheel_with_a_missing_library(pack):
    for name, requirements, status in [
        ("libhelper.so.1", "", 1),
        ("libhelper.so.1", "Requires-Dist: helper", 0),
        ("libhelper-0a1b2c3d.so.1", "Requires-Dist: helper", 1),  # renamed when it was bundled
    ]:
        library = compile_library(pack / name, "")
        extension(pack / CORE, "", library)
        library.unlink()
        report = pack.libs(wheel_of(pack, requirements))
        assert (report.status, report.codes) == (status, ["library-not-found"]), report


def test_wheel_of_libraries_alone(python):
    """NVIDIA's wheels have no extension."""
    library = python / SITE / "nvidia/x/lib/libx.so.1"
    compile_library(library, "")
    assert is_quiet(python.libs(wheel_of(python))).verdict == "ok"
    compile_library(
        library, "f() { from_GLIBC_2_99(); }", versioned(python, "libm.so.6", "GLIBC_2.99")
    )
    sole_alarm(python.libs(wheel_of(python)), "version-not-found")


def test_plug_in_for_any_host(desk):
    source = """#include <dlfcn.h>
        #include <stdio.h>
        void offer(void) {}
        int main(void) { puts(dlopen("./plug.so", RTLD_NOW) ? "done" : dlerror()); }"""
    compile_program(desk / "host", source, "-rdynamic")
    compile_program(desk / "closed", source)
    compile_library(desk / "plug.so", "f() { offer(); }")
    desk.works("./host")
    assert "undefined symbol: offer" in desk.run("./closed").stdout

    assert is_quiet(desk.libs("--loaded-by", "./host", "plug.so")).findings == []
    sole_alarm(desk.libs("--loaded-by", "./closed", "plug.so"), "symbol-undefined")
    unknown = desk.libs("plug.so")
    assert (unknown.verdict, unknown.errors) == ("incomplete", [])
    assert desk.libs("--loaded-by", "./absent", "plug.so").status == 2
