"""Windows files judged from Linux, on a drive C: that holds only what each test puts there."""

import random
import struct
import subprocess
import zipfile

import pytest

from support.pe_build import pe
from support.product import diagnose, words

TOOLKITS = "Program Files/NVIDIA GPU Computing Toolkit/CUDA"
CUDART = "cudart32_32_16.dll"


@pytest.fixture
def drive(tmp_path):
    (tmp_path / "Windows/System32").mkdir(parents=True)
    (tmp_path / "project").mkdir()
    return tmp_path


def judge(drive, target, *options, path="", verb="libs"):
    options = ["--root", drive, "--env", f"PATH={path}", *options]
    target = [drive / target] if verb == "libs" else ["--", *target]
    return diagnose(verb, *options, *target, cwd=drive / "project")


def on_drive(path):
    return "C:\\" + path.replace("/", "\\")


def severities(report):
    return [(each["code"], each["severity"]) for each in report.findings]


@pytest.fixture
def story(drive):
    """32-bit Windows after an upgrade: the toolkit's folder is not on PATH, but PhysX's is."""
    jni = ["_Java_Main_count@8"]
    pe(drive / "project/JCudaRuntime-windows-x86.dll", {CUDART: ["cudaMalloc"]}, jni, 32)
    pe(drive / TOOLKITS / "v3.2/bin" / CUDART, None, ["cudaMalloc"], 32, version="6.14.11.3020")
    physx = "Program Files/NVIDIA Corporation/PhysX/Common"
    pe(drive / physx / "cudart32_30_9.dll", None, ["cudaMalloc"], 32)
    return lambda *more: judge(
        drive, "project/JCudaRuntime-windows-x86.dll", path=";".join(map(on_drive, [physx, *more]))
    )


def test_the_story_names_the_dll_and_the_path_change(story):
    finding = story().only("library-not-found")
    assert f"cannot load {CUDART}" in finding["summary"]
    assert "JCudaRuntime-windows-x86.dll needs it" in words(finding)
    assert "cudart32_30_9.dll does not matter" in words(finding)
    cmd, powershell, lasting = finding["fixes"]
    folder = on_drive(f"{TOOLKITS}/v3.2/bin")
    assert cmd["confidence"] == "verified" and f'set "PATH={folder};%PATH%"' in cmd["text"]
    assert f"$env:PATH = '{folder};' + $env:PATH" in powershell["text"]
    assert "do not copy" in lasting["text"]
    assert story(f"{TOOLKITS}/v3.2/bin").codes == []


@pytest.mark.parametrize("folder", ["Windows/System32", "project"])
@pytest.mark.parametrize("version, severity", [("6.14.11.3020", "note"), ("6.14.11.1", "warning")])
def test_a_stray_copy(drive, story, folder, version, severity):
    pe(drive / folder / CUDART, None, ["cudaMalloc"], 32, version=version)
    report = story(f"{TOOLKITS}/v3.2/bin")
    assert severities(report) == [("dll-stray-copy", severity)]
    fix = report.findings[0]["fixes"][0]
    assert fix["text"].startswith(f"remove {on_drive(folder)}")
    assert (fix["confidence"] == "verified") == (severity == "warning")


def test_a_program_may_ship_the_runtime(drive):
    pe(drive / "app/app.exe", {"cudart64_12.dll": ["f"]})
    pe(drive / "app/cudart64_12.dll")
    assert judge(drive, "app/app.exe").codes == []


def test_a_toolkit_that_does_not_match_the_binding(drive):
    pe(drive / "app/app.exe", {"cudart64_65.dll": ["f"]})
    pe(drive / TOOLKITS / "v7.5/bin/cudart64_75.dll")
    finding = judge(drive, "app/app.exe").only("library-not-found")
    assert "near miss" in words(finding)
    assert "Toolkit 6.5" in finding["fixes"][0]["text"] and "7.5" in finding["fixes"][0]["text"]


def test_several_toolkits_on_path(drive):
    pe(drive / "app/app.exe", {"cudart64_12.dll": ["f"]})
    folders = [f"{TOOLKITS}/v12.{minor}/bin" for minor in (1, 4)]
    for folder in folders:
        pe(drive / folder / "cudart64_12.dll")
    both = judge(drive, "app/app.exe", path=";".join(map(on_drive, folders)))
    assert severities(both) == [("cuda-several-toolkits", "note")]
    assert judge(drive, "app/app.exe", path=on_drive(folders[0])).codes == []


@pytest.mark.parametrize(
    "version, codes", [("27.21.14.5671", ["cuda-driver-too-old"]), ("31.0.15.3623", [])]
)
def test_the_drivers_version(drive, version, codes):
    pe(drive / "project/app.exe", {"cudart64_12.dll": ["f"]})
    pe(drive / "cuda/cudart64_12.dll")
    pe(drive / "Windows/System32/nvcuda.dll", version=version)
    assert judge(drive, ["app"], path="C:\\cuda", verb="check").errors == codes


@pytest.mark.parametrize(
    "name, years", [("VCRUNTIME140.dll", "2015-2022"), ("vcomp120.dll", "2013")]
)
def test_the_visual_c_runtimes(drive, name, years):
    program = pe(drive / "app/app.exe", {name: ["f"]})
    fix = judge(drive, program).only("library-not-found")["fixes"][0]
    assert f"Visual C++ {years} Redistributable, for 64-bit" in fix["text"]
    rootless = diagnose("libs", program)
    assert rootless.codes == [] and name in [gap["what"] for gap in rootless.not_checked]
    pe(drive / "Windows/System32" / name.lower())
    assert judge(drive, program).codes == []


def test_windows_own_dlls_and_api_sets_are_assumed(tmp_path):
    names = ["KERNEL32.dll", "dbghelp.dll", "api-ms-win-crt-heap-l1-1-0.dll", "ext-ms-win-x-l1.dll"]
    report = diagnose("libs", pe(tmp_path / "app.exe", dict.fromkeys(names, ["f"])))
    assert report.verdict == "ok" and report.codes == []
    assert report.not_checked[0]["what"] == "Windows' own DLLs"


@pytest.mark.parametrize("bits, folder", [(32, "SysWOW64"), (64, "System32")])
def test_wow64_redirection(drive, bits, folder):
    pe(drive / "app/app.exe", {"a.dll": ["f"], "b.dll": ["f"]}, bits=bits)
    for own_bits, own in [(32, "SysWOW64"), (64, "System32")]:
        pe(drive / "Windows" / own / "a.dll", bits=own_bits)
        pe(drive / "Windows" / own / "Sub/b.dll", bits=own_bits)
    report = judge(drive, "app/app.exe", path="c:\\windows\\system32\\sub")
    assert [each["path"] for each in report.objects] == [
        on_drive(f"Windows/{folder}/{name}") for name in ("a.dll", "Sub/b.dll")
    ]


def test_a_delay_load_is_a_warning(drive):
    pe(drive / "app/app.exe", delayed={"late.dll": ["f"]})
    assert severities(judge(drive, "app/app.exe")) == [("library-not-found", "warning")]
    pe(drive / "app/late.dll")
    assert judge(drive, "app/app.exe").codes == []


@pytest.mark.parametrize(
    "folder, loads",
    [
        ("app", False),
        ("app/Microsoft.VC90.CRT", True),
        ("Windows/WinSxS/x86_microsoft.vc90.crt_1fc8_9.0.30729.9635_none_50", True),
        ("Windows/WinSxS/x86_microsoft.vc90.crt_1fc8_9.0.21022.8_none_50", False),
        ("Windows/WinSxS/amd64_microsoft.vc90.crt_1fc8_9.0.30729.9635_none_50", False),
    ],
)
def test_a_side_by_side_runtime(drive, folder, loads):
    assembly = ("Microsoft.VC90.CRT", "9.0.30729.1")
    pe(drive / "app/app.exe", {"MSVCR90.dll": ["f"]}, bits=32, assembly=assembly)
    pe(drive / folder / "msvcr90.dll", bits=32)
    assert judge(drive, "app/app.exe").errors == ([] if loads else ["library-not-found"])


def test_the_jvm_does_not_search_beside_a_jni_dll(drive):
    pe(drive / "natives/jni.dll", {"helper.dll": ["f"]}, ["Java_A_f"])
    pe(drive / "natives/helper.dll")
    assert "JVM does not search" in words(judge(drive, "natives/jni.dll").only("library-not-found"))
    assert judge(drive, "natives/jni.dll", path="C:\\natives").codes == []
    host = pe(drive / "natives/host.exe", bits=32)
    assert judge(drive, "natives/jni.dll", "--loaded-by", host).errors == ["wrong-architecture"]


@pytest.mark.parametrize("bits, errors", [(32, []), (64, ["wrong-architecture"])])
def test_a_java_command(drive, bits, errors):
    (drive / "project/Main.java").write_text(
        'class Main { static { System.loadLibrary("jni"); } static native int count();'
        " public static void main(String[] words) { count(); } }"
    )
    subprocess.run(["javac", "Main.java"], cwd=drive / "project", check=True)
    pe(drive / "jre/bin/java.exe", bits=32)
    pe(drive / "jre/bin/client/jvm.dll", bits=32)
    pe(drive / "first/jni.dll", None, ["_Java_Main_count@8"], bits)
    pe(drive / "second/jni.dll", None, ["_Java_Main_count@8"], 32)
    command = ["java", "-cp", "C:\\Project;lib", "-Djava.library.path=C:\\first;C:\\second", "Main"]
    report = judge(drive, command, path="C:\\jre\\bin", verb="check")
    assert report.errors == errors and report.status == len(errors)
    if errors:
        assert '"-Djava.library.path=C:\\second;' in report.findings[0]["fixes"][0]["command"]


@pytest.mark.parametrize(
    "minor, prelude, errors",
    [
        (11, "", ["library-not-found"]),
        (11, 'import os; os.add_dll_directory(r"C:\\deps")\n', []),
        (7, "", []),
    ],
)
def test_python_ignores_path_from_3_8(drive, minor, prelude, errors):
    core = f"python3{minor}.dll"
    pe(drive / "py/python.exe", {core: ["f"]})
    pe(drive / "py" / core)
    extension = f"py/Lib/site-packages/fast.cp3{minor}-win_amd64.pyd"
    pe(drive / extension, {core: ["f"], "dep.dll": ["f"]})
    pe(drive / "deps/dep.dll")
    (drive / "project/train.py").write_text(f"{prelude}import fast\n")
    report = judge(drive, ["python", "train.py"], path="C:\\py;C:\\deps", verb="check")
    assert report.errors == errors
    assert "dep.dll" in [each["name"] for each in report.objects]
    if errors:
        assert 'os.add_dll_directory("C:\\\\deps")' in report.findings[0]["fixes"][0]["text"]


@pytest.mark.parametrize("is_whole", [True, False])
@pytest.mark.parametrize(
    "name, plug_in, helper",
    [
        ("fast.whl", "fast/core.cp311-win_amd64.pyd", "fast.libs/blas-0123456789abcdef.dll"),
        ("fast.jar", "lib/jni.dll", "lib/blas-0123456789abcdef.dll"),
    ],
)
def test_an_archive(tmp_path, name, plug_in, helper, is_whole):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("fast-1.dist-info/WHEEL", "Tag: cp311-cp311-win_amd64\n")
        archive.write(pe(tmp_path / "a.dll", {"blas-0123456789abcdef.dll": ["f"]}), plug_in)
        if is_whole:
            archive.write(pe(tmp_path / "b.dll"), helper)
    report = diagnose("libs", tmp_path / name)
    assert report.codes == ([] if is_whole else ["library-not-found"])
    assert report.status == (not is_whole)


def test_what_cmd_would_expand_gets_only_a_powershell_line(drive):
    pe(drive / "project/app.exe", {"a.dll": ["f"]})
    pe(drive / "project/lib/a.dll")
    fixes = judge(drive, ["app", "%OS%", "it's"], verb="check").findings[0]["fixes"]
    (command,) = [fix["command"] for fix in fixes if "command" in fix]
    assert command.endswith("& 'app' '%OS%' 'it''s'")


def test_a_forwarder_loop(tmp_path):
    pe(tmp_path / "a.dll", exports={"f": "b.f"})
    pe(tmp_path / "b.dll", exports={"f": "a.f"})
    report = diagnose("libs", pe(tmp_path / "app.exe", {"a.dll": ["f"]}))
    assert "loop" in words(report.only("symbol-undefined"))


def test_a_forwarder_loop_behind_a_huge_import_table(tmp_path):
    pe(tmp_path / "a.dll", exports={1: "a.#1"})
    report = diagnose("libs", pe(tmp_path / "app.exe", {"a.dll": [1] * 250000}))
    assert report.status == 1 and "the remaining forwarders" in str(report.not_checked)
    named = diagnose("libs", pe(tmp_path / "app.exe", {"a.dll": [1] * 300000}))
    assert named.status == 2 and "absurd" in named.stderr


def test_truncated_files_and_huge_tables(tmp_path):
    program, dll = pe(tmp_path / "app.exe", {"a.dll": ["f"]}), pe(tmp_path / "a.dll")
    whole = dll.read_bytes()
    huge = bytearray(whole)
    struct.pack_into("<I", huge, 512 + 16 + 20, 0xFFFFFFFF)  # the number of exports
    for content, why in [*((whole[:n], "truncated") for n in (2, 70, 200, 600)), (huge, "absurd")]:
        dll.write_bytes(content)
        named = diagnose("libs", dll)
        assert named.status == 2 and why in named.stderr
        assert why in words(diagnose("libs", program).only("library-invalid"))


def test_damaged_files_never_crash_the_reader(tmp_path):
    options = dict(delayed={"b.dll": [1]}, version="1.2.3.4", assembly=("A", "1.0.0.0"))
    imports, exports = {"cudart64_12.dll": ["f", "g", 2]}, {"f": "a.g", "g": None}
    whole = pe(tmp_path / "cudart64_12.dll", imports, exports, **options).read_bytes()
    dice = random.Random(0)
    for number in range(1500):
        content = bytearray(whole)
        for _ in range(dice.randint(1, 12)):
            content[dice.randrange(2, len(content))] = dice.choice([0, 0x10, 0xFF, number % 256])
        (tmp_path / f"{number}").mkdir()
        (tmp_path / f"{number}/cudart64_12.dll").write_bytes(content)
    report = diagnose("libs", tmp_path)
    assert report.json["files"] == 1501 and "library-invalid" in report.errors


def test_a_part_that_cudnn_opens_by_name(drive):
    def check():
        return judge(drive, [r"C:\project\app.exe"], path=r"C:\cudnn", verb="check")

    pe(drive / "project/app.exe", {"cudnn64_8.dll": ["f"]})
    pe(drive / "cudnn/cudnn64_8.dll")
    assert check().codes == []
    pe(drive / "cudnn/cudnn_cnn_infer64_8.dll", {"zlibwapi.dll": ["f"]})
    assert severities(check()) == [("library-not-found", "warning")]
    assert "zlibwapi.dll" in check().findings[0]["summary"]
    pe(drive / "cudnn/zlibwapi.dll")
    assert check().codes == []
