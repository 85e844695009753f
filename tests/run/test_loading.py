"""Loading under `run`, on one host: what kills a job is explained, and nothing else is blamed."""

import shlex
import shutil
import subprocess

import pytest

from support.cluster import LocalHost
from support.desk import Desk, advice, compile_library, compile_program, require, run
from support.fake_driver import V100, build_driver
from support.fatbin import cuda_program
from support.java import JAVA, compile_classes, jni_library
from support.product import jobdoctor, words
from support.python import SITE, extension, make_venv
from support.run_desk import dies_of, is_unblamed, watch

LOAD = "import ctypes; ctypes.CDLL('./' + 'libplug.so').work(); print('done')"
TRY = "import ctypes, sys\ntry: ctypes.CDLL('./libplug.so')\nexcept OSError as error: {}\n{}"
HOST = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words)
{
    void *plug = dlopen("./libplug.so", RTLD_LAZY);
    if (!plug) { ON_FAILURE; }
    ((int (*)(void))dlsym(plug, "work"))();
    puts("done");
}
"""


@pytest.fixture
def desk(tmp_path):
    """libplug.so and ./app need libdep.so, which is in lib/, where the loader does not look."""
    host = LocalHost()
    dep = compile_library(tmp_path / "lib/libdep.so", "int dep() { return 0; }")
    compile_library(tmp_path / "libplug.so", "int work() { return dep(); }", dep)
    compile_program(tmp_path / "app", 'main() { puts("done"); return dep(); }', dep)
    yield Desk(host, tmp_path)
    host.close()


def python(program):
    return f"python3 -c {shlex.quote(program)}"


def plug_in_host(desk, on_failure='fprintf(stderr, "%s\\n", dlerror()); return 1', *flags):
    compile_program(desk / "host", HOST.replace("ON_FAILURE", on_failure), *flags)
    return "./host"


@pytest.mark.parametrize("line", ["./app", "sh -c './app; exit $?'", python(LOAD), "./host"])
def test_a_missing_library(desk, line):
    plug_in_host(desk)
    finding = dies_of(desk, line, "library-not-found")
    assert "libdep.so" in finding["summary"]
    desk.is_repaired(finding)
    desk.env["LD_LIBRARY_PATH"] = desk / "lib"
    assert is_unblamed(desk, line).output == "done\n"


def test_a_missing_program(desk):
    dies_of(desk, "./absent", "program-not-found")
    desk.write("job", "#!/bin/sh\necho done\n")
    desk.is_repaired(dies_of(desk, "./job", "program-not-executable"))


def test_a_script_that_sets_the_path_gets_no_line_that_it_would_undo(desk):
    finding = dies_of(desk, "sh -c 'LD_LIBRARY_PATH=/nowhere ./app'", "library-not-found")
    assert "where the job itself sets LD_LIBRARY_PATH" in advice(finding)
    assert not any(fix.get("command") for fix in finding["fixes"])


def test_a_bad_file(desk):
    desk.write("libplug.so", "a pointer to a large file\n" * 10)
    dies_of(desk, python(LOAD), "library-invalid")


@pytest.mark.parametrize("line", [python(LOAD), "./host"], ids=["at once", "when called"])
def test_an_undefined_symbol(desk, line):
    plug_in_host(desk)
    compile_library(desk / "libplug.so", "int work() { return absent(); }")
    assert "absent" in dies_of(desk, line, "symbol-undefined")["summary"]


def test_a_plug_in_that_needs_an_executable_stack(desk):
    """glibc refuses it from 2.41 on."""
    compile_library(desk / "libplug.so", "int work() { return 0; }", "-zexecstack")
    if subprocess.run([plug_in_host(desk)], cwd=desk.folder).returncode:
        assert "noexecstack" in advice(dies_of(desk, "./host", "library-invalid"))
        plug_in_host(desk, "return 1", "-zexecstack")
    assert is_unblamed(desk, "./host").output == "done\n"


def test_a_plug_in_that_needs_too_much_static_tls(desk):
    source = "static __thread char big[9000]; work() { big[9]++; }"
    compile_library(desk / "libplug.so", source, "-ftls-model=initial-exec")
    line = plug_in_host(desk)
    assert "LD_PRELOAD=./libplug.so" in advice(dies_of(desk, line, "library-invalid"))
    assert is_unblamed(desk, f"env LD_PRELOAD=./libplug.so {line}").output == "done\n"
    compile_library(desk / "libplug.so", source)
    assert is_unblamed(desk, line).output == "done\n"


def test_a_missing_version(desk):
    def dep(folder, version):
        script = desk.write("versions", f"{version} {{ dep; }};")
        return compile_library(desk / folder, "dep() {}", f"-Wl,--version-script={script}")

    compile_library(desk / "libplug.so", "work() { dep(); }", dep("lib/libdep.so", "V2"))
    desk.env["LD_LIBRARY_PATH"] = dep("old/libdep.so", "V1").parent
    desk.is_repaired(dies_of(desk, python(LOAD), "version-not-found"))


def test_java(desk):
    compile_classes(desk.folder)
    line = f"{JAVA} -Djava.library.path=jni -cp app.jar app.Main"
    dies_of(desk, line, "library-not-found")
    jni_library(
        desk / "jni/libsolver.so", body="return 42 + dep();", flags=[desk / "lib/libdep.so"]
    )
    desk.is_repaired(dies_of(desk, line, "library-not-found"))
    desk.env["LD_LIBRARY_PATH"] = desk / "lib"
    is_unblamed(desk, line)


@pytest.mark.parametrize(
    "handler, then, status",
    [
        ("pass", "", 0),
        ("pass", "sys.exit(3)", 3),
        ("pass", "raise ValueError('bad input')", 1),
        ("print(error, file=sys.stderr)", "raise ValueError('bad input')", 1),
        ("print(error, file=sys.stderr)", "sys.exit('the mesh is empty')", 1),
        ("print('warning:', error, file=sys.stderr)", "sys.exit(3)", 3),
    ],
)
def test_an_optional_load_is_not_blamed(desk, handler, then, status):
    report = is_unblamed(desk, python(TRY.format(handler, then)), status)
    assert "library-not-found" not in report.codes


@pytest.mark.parametrize("handler", ["raise RuntimeError('no solver')", "sys.exit(str(error))"])
def test_a_failure_that_is_passed_on_is_blamed(desk, handler):
    dies_of(desk, python(TRY.format(handler, "")), "library-not-found")


@pytest.mark.parametrize(
    "complaint", ["puts(dlerror())", 'printf("no: %s\\n", dlerror())', "perror(dlerror())"]
)
def test_other_ways_to_complain(desk, complaint):
    flags = ["-O", "-D_FORTIFY_SOURCE=2"]
    dies_of(desk, plug_in_host(desk, f"{complaint}; return 1", *flags), "library-not-found")
    went_on = f'{complaint}; fputs("no input\\n", stderr); return 1'
    is_unblamed(desk, plug_in_host(desk, went_on), 1)


def test_output_that_goes_on_is_no_complaint(desk):
    is_unblamed(desk, plug_in_host(desk, 'puts(dlerror()); puts("it diverged"); return 1'), 1)


def test_a_silent_death_gets_only_a_note(desk):
    report = is_unblamed(desk, plug_in_host(desk, "return 1"), 1)
    assert "nothing else ties" in words(report.only("library-not-found"))
    report = is_unblamed(desk, plug_in_host(desk, 'fputs("bad mesh\\n", stderr); return 1'), 1)
    assert "library-not-found" not in report.codes


def test_a_script_may_try_a_program(desk):
    is_unblamed(desk, "sh -c './app || /bin/true'")
    is_unblamed(desk, "sh -c './app; exit 3'", 3)


def test_the_run_overrules_the_model(desk):
    other = compile_library(desk / "libother.so", "unused() { return absent(); }")
    source = 'main(int count) { puts("done"); return count - 1; }'
    compile_program(desk / "app", source, other, "-Wl,--allow-shlib-undefined,-rpath,$ORIGIN")
    assert desk.check("./app").errors == ["symbol-undefined"]
    is_unblamed(desk, "./app")
    is_unblamed(desk, "./app fail", 1)


def test_an_ignored_preload_is_real(desk):
    report = watch(desk, "env LD_PRELOAD=libabsent.so true")
    assert report.alarms == [("warning", "preload-ignored")], report


@pytest.mark.parametrize(
    "driver, code",
    [
        ({"init_result": 100, "cards": ()}, "cuda-no-device"),
        ({"version": 12020, "release": "535.54.03"}, "cuda-driver-too-old"),
    ],
)
def test_cuda_causes(desk, driver, code):
    """The driver is a stand-in."""
    desk.env["LD_LIBRARY_PATH"] = build_driver(desk / "driver", **driver)
    cuda_program(desk / "app", "sm_90")
    dies_of(desk, "./app", code)
    is_unblamed(desk, "sh -c './app 2>/dev/null; echo bad mesh >&2; exit 3'", 3)


def test_the_driver_is_asked_only_about_a_job_that_blames_it(desk):
    """The stand-in driver's card is too old for the kernels."""
    desk.env["LD_LIBRARY_PATH"] = build_driver(desk / "driver", cards=[V100])
    ending = '__attribute__((destructor)) end() { if (getenv("SAY")) die(getenv("SAY")); }'
    ending += "die(char *text) { write(2, text, strlen(text)); _exit(1); }"
    cuda_program(desk / "app", "sm_90", more="char *getenv();" + ending)
    is_unblamed(desk, "./app")
    is_unblamed(desk, "env 'SAY=bad mesh' ./app", 1)
    is_unblamed(desk, "env 'SAY=cannot read /data/cuda/mesh' ./app", 1)
    dies_of(desk, "env 'SAY=no kernel image is available' ./app", "cuda-no-kernel-image")


@pytest.fixture
def with_card(desk):
    """Words that run a command with a /dev of its own, where a file stands in for a card."""
    script = """mkdir -p dev; mount -t tmpfs -o mode=755 none dev; touch dev/nvidia0
        for name in null urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
        mount --rbind dev /dev; exec "$@" """
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh"]
    if subprocess.run([*wrapper, "true"], cwd=desk.folder).returncode:
        pytest.skip("private mounts are not allowed here")
    return wrapper


def test_falling_back_from_the_gpu(desk, with_card):
    (desk / "libplug.so").rename(desk / "libggml-cuda.so")
    program = TRY.replace("libplug", "libggml-cuda")
    line = python(program.format("print('on the CPU')", "print('done')"))
    report = watch(desk, line, with_card)
    assert report.alarms == [("warning", "library-not-found")], report
    finding = report.only("library-not-found")
    assert "this host has a GPU" in words(finding)
    assert "CPU" not in desk.run(desk.is_repaired(finding)).stdout

    is_unblamed(desk, f"env CUDA_VISIBLE_DEVICES= {line}", wrapper=with_card)
    compile_library(desk / "other/libggml-cuda.so.2", "")
    second_try = program.format("ctypes.CDLL('other/libggml-cuda.so.2')", "")
    is_unblamed(desk, python(second_try), wrapper=with_card)


def test_a_stub_in_place_of_the_driver(desk, with_card):
    """Both are stand-ins."""
    source = "cuInit() { return 34; } cuDriverGetVersion(int *v) { *v = 13000; }"
    stub = compile_library(desk / "stubs/libcuda.so.1", source)
    desk.env["LD_LIBRARY_PATH"] = f"{stub.parent}:{build_driver(desk / 'driver')}"
    cuda_program(desk / "app", "sm_90")
    desk.is_repaired(dies_of(desk, "./app", "cuda-stub-driver"))
    report = watch(desk, "sh -c './app || echo on the CPU'", with_card)
    assert report.alarms == [("warning", "cuda-stub-driver")], report


@pytest.mark.parametrize("user", ["library", "program"])
def test_much_static_tls_still_starts(desk, user):
    """Under any audit library, glibc has no room for these."""
    model = "-ftls-model=initial-exec" if user == "library" else "-O0"
    big = compile_library(
        desk / "libbig.so", "__thread char big[65536]; use() { big[9]++; }", model
    )
    use = "use();" if user == "library" else "big[9]++;"
    source = f"extern __thread char big[]; main(int n, char **words) {{ {use} puts(words[2]); }}"
    compile_program(desk / "app", source, big, "-Wl,-rpath,$ORIGIN")
    report = is_unblamed(desk, "./app '' 'a word'")
    assert report.output == "a word\n" and "static TLS" in report.gaps


def test_binding_stays_lazy_and_direct(desk):
    """Once a function has been called, its slot holds its address, as without jobdoctor."""
    source = """#include <dlfcn.h>
        extern void *_GLOBAL_OFFSET_TABLE_[];
        bound(void *to) { for (int i = 3; i < 6; i++) if (_GLOBAL_OFFSET_TABLE_[i] == to) return 1;
                          return 0; }
        main() { void *to = dlsym(0, "getpid"); int before = bound(to); getpid();
                 printf("%d %d", before, bound(to)); }"""
    compile_program(desk / "app", source, "-Wl,-z,lazy")
    assert is_unblamed(desk, "./app").output == desk.run("./app").stdout


def test_a_static_program(desk):
    compile_program(desk / "app", 'main() { puts("done"); }', "-static")
    report = is_unblamed(desk, "./app")
    assert report.output == "done\n" and "no loader was heard" in report.gaps


def test_a_musl_program_still_runs(desk):
    require("musl-gcc")
    source = """#include <pthread.h>
        #include <stdio.h>
        void *say(void *text) { fputs(text, stdout); }
        main() { pthread_t t; pthread_create(&t, 0, say, "done"); return pthread_join(t, 0); }"""
    run("musl-gcc", "-w", "-xc", "-", "-o", desk / "app", input=source)
    assert is_unblamed(desk, "./app").output == "done"


def test_the_users_audit_library_is_kept(desk):
    source = 'la_version(int version) { write(1, "audited\\n", 8); return version; }'
    own = compile_library(desk / "libown.so", source)
    report = watch(desk, f"env LD_AUDIT={own} {python(LOAD)}")
    assert report.output == "audited\n" and report.errors == ["library-not-found"], report


def test_a_script_with_many_processes(desk):
    script = "for i in $(seq 300); do /bin/true; done; ./app"
    report = watch(desk, f"sh -c '{script}'")
    assert report.errors == ["library-not-found"] and report.stderr.count("ld.so") == 0, report


def test_a_driver_that_is_a_needed_library(desk):
    if "libcuda.so.1 " in run("/sbin/ldconfig", "-p"):
        pytest.skip("this machine has a driver")
    driver = build_driver(desk / "driver") / "libcuda.so.1"
    compile_program(desk / "app", "main() { return cuInit(0); }", driver)
    compile_library(desk / "libplug.so", "int work() { return cuInit(0); }", driver)
    shutil.rmtree(desk / "driver")
    dies_of(desk, "./app", "cuda-driver-missing")
    dies_of(desk, python(LOAD), "cuda-driver-missing")


@pytest.mark.parametrize("complaint", ["cuDNN is older than it was compiled with", "bad input"])
def test_a_wheel_s_library_is_hidden_from_dlopen(desk, complaint):
    """The wheel and cuDNN are stand-ins."""
    make_venv(desk / "venv")
    for folder, version in (desk / SITE / "nvidia/lib", 6), (desk / "system", 1):
        compile_library(folder / "libcudnn.so.8", f"int version = {version};")
    body = f"""void *dlopen(), *dlsym();
        if (*(int *)dlsym(dlopen("libcudnn.so.8", 2), "version") < 6)
            write(2, "{complaint}\\n", {len(complaint) + 1}), exit(1);"""
    extension(desk / SITE / "flow.so", body, "-Wl,-rpath,$ORIGIN/nvidia/lib")
    desk.env["LD_LIBRARY_PATH"] = desk / "system"
    line = "venv/bin/python -c 'import flow; print(\"done\")'"
    if complaint == "bad input":
        is_unblamed(desk, line, 1)
    else:
        desk.is_repaired(dies_of(desk, line, "library-shadowed"))


def test_musl_binds_a_plug_in_lazily(desk):
    require("musl-gcc")
    source = "int absent(); int unused() { return absent(); } int work() { return 0; }"
    run("musl-gcc", "-shared", "-fPIC", "-o", desk / "libplug.so", "-xc", "-", input=source)
    run("musl-gcc", "-o", desk / "host", "-xc", "-", input=HOST.replace("ON_FAILURE", "return 1"))
    assert is_unblamed(desk, "./host").output == "done\n"
    judged = jobdoctor("libs", "--loaded-by", desk / "host", desk / "libplug.so")
    assert "bound lazily" in judged.stdout
