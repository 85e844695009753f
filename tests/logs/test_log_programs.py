"""`explain` on what the real loaders, shells, JVM and Python print. The printed command is run."""

import shlex
import shutil

import pytest

from support.desk import compile_library, compile_program, require, run
from support.fake_driver import build_driver
from support.java import JAVA, compile_classes, for_another_word_size, jni_library
from support.logs import cause, commands, explain, settle
from support.python import SITE, extension, make_venv

SOLVER = "int solve(void) { return 0; }"
MAIN = "int main(void) { return solve(); }"


def log_of(desk, line):
    done = desk.run(line)
    assert done.returncode != 0, done.stdout
    return done.stdout


def is_settled(desk, line, code):
    """The job's log gives this code, and so does the command that is printed for it."""
    finding = cause(log_of(desk, line), code)
    report = settle(finding, desk.place.prefix(desk.folder, desk.env))
    assert report.errors == [code], f"{finding}\n{report}"
    return finding


@pytest.fixture
def solver(desk):
    library = compile_library(desk / "lib/libsolver.so.1", SOLVER)
    compile_program(desk / "app", MAIN, library)
    desk.env["LD_LIBRARY_PATH"] = desk / "lib"
    return library


@pytest.mark.parametrize(
    "damage, code",
    [
        (lambda path: path.unlink(), "library-not-found"),
        (lambda path: path.write_text("short"), "library-invalid"),
        (lambda path: path.write_text("no library\n" * 20), "library-invalid"),
        (lambda path: compile_library(path, "int other;"), "symbol-undefined"),
    ],
    ids=["absent", "short", "text", "other"],
)
def test_glibc(desk, solver, damage, code):
    damage(solver)
    finding = is_settled(desk, "./app", code)
    assert commands(finding)[0] == "jobdoctor check -- ./app"
    assert finding["locations"][0]["line"] == 1


def test_symbol_version(desk, solver):
    for version, program in (("SOLVER_2", desk / "app"), ("SOLVER_1", None)):
        script = desk.write("versions", f"{version} {{ global: solve; }};")
        compile_library(solver, SOLVER, f"-Wl,--version-script={script}")
        if program:
            compile_program(program, MAIN, solver)
    assert "the version SOLVER_2," in is_settled(desk, "./app", "version-not-found")["summary"]


@pytest.mark.parametrize("name", ["my app", "it's (2)", "a;touch b$(c)", "é车"])
def test_names_survive_the_shell(desk, solver, name):
    solver.unlink()
    (desk / "app").rename(desk / name)
    finding = is_settled(desk, shlex.quote(f"./{name}"), "library-not-found")
    echoed = desk.run(commands(finding)[0].replace("jobdoctor", "printf '%s\\n'", 1)).stdout
    assert echoed.splitlines() == ["check", "--", f"./{name}"]


def test_musl_s_unresolved_symbols_follow_from_the_library(desk):
    require("musl-gcc")
    library = compile_library(desk / "lib/libsolver.so.1", SOLVER, compiler="musl-gcc")
    run("musl-gcc", "-w", "-o", desk / "app", "-xc", "-", "-xnone", library, input=MAIN)
    assert "symbol not found" in log_of(desk, "./app")
    assert "libsolver.so.1" in is_settled(desk, "./app", "library-not-found")["summary"]


@pytest.mark.parametrize("first_line", ["#!/bin/sh\r", "#!/absent/sh"])
def test_script_s_interpreter(desk, first_line):
    desk.write("job", f"{first_line}\ntrue\n").chmod(0o755)
    is_settled(desk, "bash -c ./job", "interpreter-not-found")


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_a_missing_command_is_an_error_only_if_the_job_ended_with_it(desk, shell):
    desk.write("job", "module load cuda\necho step 1\n")
    report = explain(desk.run(f"{shell} job").stdout)
    assert (report.status, report.errors, report.codes) == (3, [], ["program-not-found"])
    desk.write("job", "module load cuda\necho step 1\nsolve\n")
    assert "find solve" in is_settled(desk, f"{shell} job", "program-not-found")["summary"]


def test_healthy_loader_s_trace(desk, solver):
    done = desk.run("LD_DEBUG=all ./app; ldd ./app")
    assert done.returncode == 0 and len(done.stdout) > 10000
    report = explain(done.stdout)
    assert (report.status, report.verdict, report.findings) == (3, "incomplete", [])


def test_ignored_preload_is_a_warning(desk):
    report = explain(desk.run("LD_PRELOAD=libabsent.so /bin/true").stdout)
    assert (report.status, report.codes, report.errors) == (3, ["preload-ignored"], [])


def test_missing_driver_is_no_ordinary_library(desk):
    if "libcuda.so.1 " in run("/sbin/ldconfig", "-p"):
        pytest.skip("this machine has a driver")
    driver = build_driver(desk / "driver") / "libcuda.so.1"
    compile_program(desk / "app", "main() { return cuInit(0); }", driver)
    shutil.rmtree(desk / "driver")
    is_settled(desk, "./app", "cuda-driver-missing")


@pytest.fixture
def venv(desk):
    make_venv(desk / "venv")
    desk.env["PYTHONDONTWRITEBYTECODE"] = "1"
    library = compile_library(desk / "lib/libsolver.so.1", SOLVER)
    extension(desk / SITE / "fast/_core.so", "solve();", library)
    desk.write(f"{SITE}/fast/__init__.py", "from . import _core\n")
    return desk


def test_python_s_chained_exceptions_give_their_root(venv):
    venv.write("train.py", "try:\n import fast\nexcept ImportError:\n import slow\n")
    finding = cause(log_of(venv, "venv/bin/python train.py"), "library-not-found")
    assert "No module named 'slow'" in finding["evidence"][-1]
    venv.write("train.py", "try:\n import fast\nexcept ImportError:\n raise SystemError\n")
    finding = is_settled(venv, "venv/bin/python train.py", "library-not-found")
    assert commands(finding) == [
        f"jobdoctor check -- {venv / 'venv/bin/python3'} {venv / 'train.py'}"
    ]


def test_a_package_s_own_handler_is_not_taken_for_the_script(venv):
    handler = "try:\n from . import _core\nexcept ImportError as why:\n raise OSError from why\n"
    venv.write(f"{SITE}/fast/__init__.py", handler)
    venv.write("train.py", "import fast\n")
    finding = is_settled(venv, "venv/bin/python train.py", "library-not-found")
    assert commands(finding)[0].endswith("train.py")


def test_python_without_a_script(venv):
    finding = is_settled(venv, "venv/bin/python -c 'import fast'", "library-not-found")
    assert commands(finding)[0].endswith('-c "import fast"')


@pytest.mark.parametrize("report", ["warnings.warn(str(why))", "print('no plug-in:', why)"])
def test_an_optional_import_is_no_error(venv, report):
    script = f"import warnings\ntry:\n import fast\nexcept ImportError as why:\n {report}\n"
    venv.write("train.py", script + "for step in range(5): print(step)\n")
    done = venv.run("venv/bin/python -u train.py")
    assert done.returncode == 0 and "cannot open shared object file" in done.stdout
    assert explain(done.stdout).errors == []


def test_an_unknown_exception_is_pointed_out_and_not_judged(venv):
    report = explain("starting\n" + log_of(venv, "venv/bin/python -c 1/0"))
    assert (report.status, report.findings) == (3, [])
    assert "line 2" in [gap["what"] for gap in report.not_checked]


def test_jvm(desk):
    desk.write("app.jar", compile_classes(desk / "java"))
    line = f"{JAVA} -Djava.library.path=lib -cp app.jar app.Main"
    assert "native library solver" in cause(log_of(desk, line), "library-not-found")["summary"]

    needed = compile_library(desk / "other/libsums.so.1", SOLVER)
    library = jni_library(desk / "lib/libsolver.so", body="return solve();", flags=[needed])
    finding = is_settled(desk, line, "library-not-found")
    assert finding["summary"] == f"{library} cannot load libsums.so.1"

    jni_library(library, body="return solve();")
    assert "defines: solve" in is_settled(desk, line, "symbol-undefined")["summary"]

    jni_library(library, "other")
    assert "app.Solver.solve" in cause(log_of(desk, line), "symbol-undefined")["summary"]

    for_another_word_size(library)
    cause(log_of(desk, line), "wrong-architecture")
