"""Every way to tell Java where classes and libraries are, against the real launcher."""

import pytest

from support.desk import advice, loaded, write_archive
from support.java import JAVA, LINK_ERROR, jni_library, manifest

PATH = "-Djava.library.path="

# Each is the command's arguments, variables and argument file; FOLDER is the library path.
FORMS = {
    "wildcard": (f"{PATH}FOLDER -cp 'none:./*' app.Main", {}, ""),
    "long option": (f"{PATH}FOLDER --class-path=app.jar app.Main", {}, ""),
    "CLASSPATH": (f"{PATH}FOLDER app.Main {PATH}lib", {"CLASSPATH": "app.jar"}, ""),
    "manifest": (f"{PATH}FOLDER -jar start/start.jar", {}, ""),
    "module": (f"{PATH}FOLDER -p modules -m app/app.Main", {}, ""),
    "JAVA_TOOL_OPTIONS": ("-cp app.jar app.Main", {"JAVA_TOOL_OPTIONS": f"'{PATH}FOLDER'"}, ""),
    "JDK_JAVA_OPTIONS": ("app.Main", {"JDK_JAVA_OPTIONS": f"-cp app.jar {PATH}FOLDER"}, ""),
    "_JAVA_OPTIONS": (f"{PATH}lib -cp app.jar app.Main", {"_JAVA_OPTIONS": f"{PATH}FOLDER"}, ""),
    "options file": ("@args app.Main", {}, f"# it's ours\r\n-cp\r\n'app.jar'\r\n{PATH}FOLDER\r\n"),
    "file after an option": ("-Xss1m @args app.Main", {}, f"-cp app.jar {PATH}FOLDER"),
    "repeated": (f"{PATH}lib -cp app.jar {PATH}FOLDER app.Main", {}, ""),
    "whole file": ("@args", {}, f'-cp "a\\\\b:app\\\n    .jar" {PATH}x\\:FOLDER # -jar\napp.Main'),
}


@pytest.fixture
def project(java):
    jni_library(java / "lib/libsolver.so")
    java.write("third party+/app.jar", java / "app.jar")
    entries = " ".join([*(f"absent-{n}.jar" for n in range(9)), "../third%20party%2B/app.jar"])
    write_archive(java / "start/start.jar", manifest(Main_Class="app.Main", Class_Path=entries))
    return java


def command(desk, form, folder):
    arguments, variables, file = FORMS[form]
    desk.env.update({name: value.replace("FOLDER", folder) for name, value in variables.items()})
    desk.write("args", file.replace("FOLDER", folder))
    return f"{'java' if file else JAVA} {arguments.replace('FOLDER', folder)}"


@pytest.mark.parametrize("form", FORMS)
def test_form(project, app_jar, form):
    classes = app_jar.parent / "classes"
    members = {f"app/{name}.class": classes / f"app/{name}.class" for name in ("Main", "Solver")}
    write_archive(project / "modules/app.jar", members)

    report = project.is_healthy(command(project, form, "lib"))
    assert loaded(report, "libsolver.so")["path"] == str(project / "lib/libsolver.so")
    finding = project.is_broken(command(project, form, "nowhere"), LINK_ERROR, "library-not-found")
    if form in ("_JAVA_OPTIONS", "whole file"):  # Nothing in the command can override these.
        assert advice(finding).startswith(f"add {project / 'lib'} to {PATH}")
    else:
        project.is_repaired(finding)


@pytest.mark.parametrize("arguments", ["-jar absent.jar", "@absent app.Main"])
def test_absent_file(java, arguments):
    java.is_broken(f"{JAVA} {arguments}", "absent", "program-not-found")


def test_jar_without_a_main_class(java):
    write_archive(java / "plain.jar", manifest())
    java.is_broken(f"{JAVA} -jar plain.jar", "no main manifest attribute", "program-not-executable")


def test_absent_main_class_is_not_called_ok(java):
    report = java.check(f"{JAVA} -cp app.jar app.Absent")
    assert (report.status, report.verdict) == (3, "incomplete")
    assert "app.Absent" in [gap["what"] for gap in report.not_checked]


def test_source_file_is_not_followed(java):
    report = java.check(f"{JAVA} Main.java")
    assert "no compiled main class is named" in [gap["why"] for gap in report.not_checked]
