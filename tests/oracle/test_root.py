"""--root, and what only a root of our own can vary: the cache, /etc and the system folders."""

import os

import pytest

from support.elf_machines import EVERY, GLIBC, I386, MUSL, X86_64, on
from support.elf_oracle import compare, fails, loads, not_found, observe
from support.elf_root import SYSTEM_FOLDER, ldconfig

NAME = "liba.so.1"


@pytest.fixture
def root(root, machine):
    root.program(needs=[NAME])
    return root


@on(*EVERY)
def test_default_folders(root):
    not_found(root)
    root.library(f"usr/lib/{NAME}")
    loads(root, [f"usr/lib/{NAME}"], found_by="default path")
    first = f"{SYSTEM_FOLDER[root.machine.name]}/{NAME}"
    root.library(first)
    loads(root, [first], found_by="default path")


@on(*GLIBC)
def test_default_folders_are_the_loaders_own(root):
    for folder in {"lib64", "usr/lib64", "usr/local/lib", *SYSTEM_FOLDER.values()}:
        if folder not in ("lib", SYSTEM_FOLDER[root.machine.name]):
            root.library(f"{folder}/{NAME}")
    not_found(root)


@on(X86_64)
def test_hosts_libraries_are_out_of_reach(root):
    root.program(needs=["libm.so.6"], runpath=os.path.dirname(X86_64.libc))
    not_found(root)


@on(X86_64, MUSL)
def test_hosts_interpreter_is_out_of_reach(root):
    root.program()
    root.place(root.machine.interpreter.lstrip("/"))
    fails(root, "interpreter", "interpreter-not-found")


@on(*EVERY)
def test_paths_in_files_and_variables_are_inside_the_root(root):
    root.library(f"opt/a/{NAME}", needs=["libb.so"], runpath="/opt/b")
    root.library("opt/b/libb.so", needs=["libx.so"], runpath="$ORIGIN/x")
    root.library("opt/b/x/libx.so")
    expected = [f"opt/a/{NAME}", "opt/b/libb.so", "opt/b/x/libx.so"]
    loads(root, expected, env={"LD_LIBRARY_PATH": "/opt/a"})


@on(X86_64, MUSL)
def test_origin_of_the_program_is_inside_the_root(root):
    root.library(f"opt/lib/{NAME}")
    root.program("opt/bin/app", needs=[NAME], runpath="$ORIGIN/../lib")
    # The loader asks /proc where the program is.
    root.symlink("proc/self/exe", "/opt/bin/app")
    loads(root, [f"opt/lib/{NAME}"], program="opt/bin/app")
    root.symlink("usr/bin/app", "/opt/bin/app")
    loads(root, [f"opt/lib/{NAME}"], program="usr/bin/app")


@on(X86_64, MUSL)
@pytest.mark.parametrize("target", ["/store/a", "../../../../../../../../../store/a"])
def test_links_stay_inside_the_root(root, target):
    root.library("store/a/real.so", soname=NAME)
    root.symlink(f"store/a/{NAME}", f"{target}/real.so")
    root.symlink("usr/lib", target)
    loads(root, [f"usr/lib/{NAME}"])


@on(X86_64)
def test_link_to_a_file_of_the_host_dangles(root):
    root.symlink(f"usr/lib/{NAME}", os.path.dirname(X86_64.libc) + "/libm.so.6")
    not_found(root)


@on(X86_64)
def test_interpreter_behind_an_absolute_link(root):
    root.copy("store/ld.so", X86_64.interpreter)
    root.symlink(X86_64.interpreter.lstrip("/"), "/store/ld.so")
    root.program()
    loads(root, [])


@on(X86_64, I386)
def test_cache_decides_not_ld_so_conf(root):
    root.library(f"opt/a/{NAME}")
    ldconfig(root)
    root.write("etc/ld.so.conf", "/opt/a\n")
    not_found(root)
    ldconfig(root, "opt/a")
    root.write("etc/ld.so.conf", "")
    loads(root, [f"opt/a/{NAME}"], found_by="ld.so.cache")


@pytest.mark.parametrize(
    "machine, layout",
    [(X86_64, "new"), (X86_64, "compat"), (X86_64, "old"), (I386, "new"), (I386, "compat")],
    ids=lambda value: getattr(value, "name", value),
)
def test_cache_comes_between_runpath_and_the_default_folders(root, layout):
    for folder in ("opt/a", "opt/b", "opt/run", "usr/lib"):
        root.library(f"{folder}/{NAME}")
    ldconfig(root, "opt/b", "opt/a", options=["-c", layout])
    loads(root, [f"opt/b/{NAME}"], found_by="ld.so.cache")
    root.program(needs=[NAME], runpath="/opt/run")
    loads(root, [f"opt/run/{NAME}"])


@on(X86_64, I386)
def test_cache_entry_of_another_class_is_passed_over(root):
    for machine in (X86_64, I386):
        root.library(f"opt/{machine.name}/{NAME}", machine=machine, libc=True)
    ldconfig(root, "opt/i386", "opt/x86_64")
    loads(root, [f"opt/{root.machine.name}/{NAME}"])


@on(X86_64)
def test_cache_is_sorted_by_number(root):
    names = ["liba.so.1", "liba.so.10", "liba.so.2", "liba.so.9", "liba10.so", "liba9.so"]
    names += ["liba-1.so", "libaB.so", "liba_b.so", "libaé.so"]
    for name in names:
        root.library(f"opt/{name}")
    ldconfig(root, "opt")
    root.program(needs=names)
    loads(root, [f"opt/{name}" for name in names])


@on(X86_64)
def test_stale_cache_entry_falls_to_the_default_folders_not_the_next_entry(root):
    root.library(f"opt/a/{NAME}")
    root.library(f"opt/b/{NAME}")
    ldconfig(root, "opt/a", "opt/b")
    (root / f"opt/a/{NAME}").unlink()
    not_found(root)
    root.library(f"usr/lib/{NAME}")
    loads(root, [f"usr/lib/{NAME}"], found_by="default path")


@on(X86_64)
def test_cache_entry_that_became_invalid(root):
    root.library(f"opt/{NAME}")
    ldconfig(root, "opt")
    root.write(f"opt/{NAME}", "")
    fails(root, "invalid", "library-invalid")


@on(X86_64)
@pytest.mark.parametrize("length", [0, 10, 60])
def test_truncated_cache_is_ignored(root, length):
    root.library(f"opt/{NAME}")
    root.library(f"usr/lib/{NAME}")
    ldconfig(root, "opt")
    os.truncate(root / "etc/ld.so.cache", length)
    loads(root, [f"usr/lib/{NAME}"])


@on(X86_64)
@pytest.mark.parametrize("levels", ["2", "234"])
def test_cache_prefers_hwcaps_even_in_a_later_folder(root, levels):
    root.library(f"opt/a/{NAME}")
    for level in [*levels, "9"]:
        root.library(f"opt/b/glibc-hwcaps/x86-64-v{level}/{NAME}")
    ldconfig(root, "opt/a", "opt/b")
    real = observe(root)
    assert real.files[0].startswith("/opt/b/glibc-hwcaps/") and "v9" not in real.files[0], real
    compare(root, real)


@on(X86_64)
@pytest.mark.parametrize("is_cached", [True, False])
def test_masked_hwcaps_are_not_checked(root, is_cached):
    root.library(f"opt/glibc-hwcaps/x86-64-v2/{NAME}")
    if is_cached:
        ldconfig(root, "opt")
    else:
        root.program(needs=[NAME], runpath="/opt")
    masked = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-SSE4_2"}
    assert observe(root, env=masked).fault == "missing"
    assert "GLIBC_TUNABLES" in str(root.libs(env=masked).not_checked)
    other = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    assert not compare(root, observe(root, env=other), env=other).not_checked


@on(X86_64)
def test_cache_entry_for_an_unknown_cpu_is_passed_over(root):
    root.library(f"opt/glibc-hwcaps/x86-64-v9/{NAME}")
    ldconfig(root, "opt")
    not_found(root)


@on(X86_64)
@pytest.mark.parametrize("folder", ["tls", "x86_64", "xeon_phi"])
def test_cache_entry_in_a_legacy_subfolder(root, folder):
    root.library(f"opt/{folder}/{NAME}")
    root.library(f"opt/{NAME}")
    ldconfig(root, "opt")
    wins = X86_64.glibc_version < (2, 37) and folder != "xeon_phi"
    loads(root, [f"opt/{folder}/{NAME}" if wins else f"opt/{NAME}"])


@on(X86_64)
def test_nodefaultlib_keeps_cache_entries_outside_the_default_folders(root):
    root.library(f"opt/{NAME}", needs=["libb.so.1"], flags=["-z", "nodefaultlib"])
    root.library("usr/lib/below/libb.so.1")
    ldconfig(root, "opt", "usr/lib/below")
    not_found(root)
    root.library("opt/libb.so.1")
    ldconfig(root, "opt")
    loads(root, [f"opt/{NAME}", "opt/libb.so.1"])


@on(X86_64)
def test_nodefaultlib_is_not_inherited(root):
    root.library(f"opt/{NAME}", needs=["libb.so"])
    root.library("usr/lib/libb.so")
    runpath = f"/opt:/{SYSTEM_FOLDER['x86_64']}"
    root.program(needs=[NAME], runpath=runpath, flags=["-z", "nodefaultlib"])
    loads(root, [f"opt/{NAME}", "usr/lib/libb.so"])


@on(X86_64, I386)
def test_ld_so_preload_follows_the_variable(root):
    root.library("opt/libfile.so", soname=NAME)
    root.library("opt/libvariable.so")
    root.write("etc/ld.so.preload", "/opt/libfile.so\n")
    loads(root, ["opt/libfile.so"], found_by="ld.so.preload")
    loads(root, ["opt/libvariable.so", "opt/libfile.so"], env={"LD_PRELOAD": "/opt/libvariable.so"})


@on(X86_64)
def test_ld_so_preload_syntax(root):
    for name in "pqrsx":
        root.library(f"usr/lib/{name}.so")
    root.program()
    root.write("etc/ld.so.preload", "p.so:q.so # x.so\n/gone.so\tr.so /usr/lib/s.so")
    loads(root, [f"usr/lib/{name}.so" for name in "pqrs"]).only("preload-ignored")


@on(MUSL)
def test_musl_reads_none_of_glibcs_files(root):
    root.library(f"opt/{NAME}")
    ldconfig(root, "opt")
    root.write("etc/ld.so.preload", f"/opt/{NAME}\n")
    not_found(root)


@on(MUSL)
def test_musl_path_file_replaces_the_default_folders(root):
    root.library(f"usr/local/lib/{NAME}")
    loads(root, [f"usr/local/lib/{NAME}"])
    root.write("etc/ld-musl-x86_64.path", "")
    not_found(root)
    root.library(f"opt/c/{NAME}")
    root.write("etc/ld-musl-x86_64.path", "/opt/a\n/opt/b:/opt/c\n")
    loads(root, [f"opt/c/{NAME}"])


@on(MUSL)
def test_musl_path_file_lies_under_the_interpreters_prefix(root):
    root.copy("opt/musl/lib/ld-musl-x86_64.so.1", MUSL.interpreter)
    root.program(needs=[NAME], interpreter="/opt/musl/lib/ld-musl-x86_64.so.1")
    for prefix, folder in (("", "one"), ("opt/musl/", "two")):
        root.library(f"{folder}/{NAME}")
        root.write(f"{prefix}etc/ld-musl-x86_64.path", f"/{folder}\n")
    loads(root, [f"two/{NAME}"])
