"""The manual page, completion and the module file: really run, and in step with --help."""

import os
import re
import shlex
import subprocess
import tty

import pytest

from support.cluster import PATIENCE
from support.installation import formats_of, output_of, usage_of
from support.product import JOBDOCTOR, REPOSITORY
from support.terminal import Terminal

INSERT_ALL, LINE_START = "\x14", "\x01"
BASH = "bind '\"\\C-t\": insert-completions'; source "
SHELLS = {
    "bash alone": ("bash --norc -i", BASH + '"$SHARE/bash-completion/completions/jobdoctor"'),
    "bash": (
        "bash --norc -i",
        BASH + "/usr/share/bash-completion/bash_completion; XDG_DATA_DIRS=$SHARE:/usr/share",
    ),
    "zsh": (
        "zsh -f -i",
        "fpath=($SHARE/zsh/site-functions $fpath); autoload compinit; compinit -u -D; bindkey -e;"
        "zle -C all complete-word _generic; bindkey '^T' all;"
        "zstyle ':completion:all:*' completer _all_matches _complete;"
        "zstyle ':completion:all:*' insert true",
    ),
}


def login(installed, home):
    path = f"{installed}/bin:/usr/bin:/bin"
    return {"PATH": path, "HOME": home, "TERM": "xterm", "SHARE": installed / "share"}


def offers(shell, installed, folder, lines):
    """Types each line into a real terminal, and gives what completion offers for its last word."""
    command, setup = SHELLS[shell]
    typed = [f"jobdoctor {line}{INSERT_ALL}{LINE_START}>>.said echo " for line in lines]
    with Terminal() as terminal:
        tty.setraw(terminal.fd)
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal.fd)
        with subprocess.Popen(
            ["setsid", "--ctty", "--wait", *command.split()],
            env=login(installed, folder),
            cwd=folder,
            **streams,
        ) as process:
            terminal.type("\n".join([setup, *typed, "exit", ""]))
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()
    said = (folder / ".said").read_text().splitlines()
    assert len(said) == len(lines), terminal.text
    return {
        line: {word.rstrip("=/") for word in result.split()[len(line.split(" ")) :]}
        for line, result in zip(lines, said)
    }


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(installed, tmp_path, shell):
    usage = usage_of(JOBDOCTOR)
    common = usage.pop(None)
    codes = re.findall(r"(?m)^mpi-\S+", output_of(JOBDOCTOR, "explain"))
    workloads = re.findall(r'"(.*)"', (REPOSITORY / "agents/gpu/parboil/workloads.def").read_text())
    (tmp_path / "image").mkdir()
    (tmp_path / "input.dat").touch()
    expected = {f"{verb} --": own | common for verb, own in usage.items()} | {
        "": set(usage),
        "--": usage["check"] | common,
        "show --format ": formats_of(JOBDOCTOR),
        "gpu --only ": set(workloads),
        "explain mpi-": set(codes),
        "explain inp": {"input.dat"},
        "libs --root i": {"image"},
        "libs image --loa": {"--loaded-by"},
        "--strict run --check": {"--check-gpu"},
        "--format=json libs --env A=b --tr": {"--tree"},
        "run -o out -- mpirun.op": {"mpirun.openmpi"},
        "mpirun.op": {"mpirun.openmpi"},
        "run ./app inp": {"input.dat"},
        "run ./app --check": {"--check"},
    }
    assert offers(shell, installed, tmp_path, list(expected)) == expected


def test_the_manual_page_follows_help(installed, tmp_path):
    environment = {**login(installed, tmp_path), "MANWIDTH": "200", "LC_ALL": "C"}
    done = subprocess.run(
        ["man", "--warnings", "jobdoctor"], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    sections = dict(re.findall(r"(?m)^(?:   )?(\w[\w ]*)\n((?:\n|    .*\n)+)", done.stdout))
    usage = usage_of(JOBDOCTOR)
    assert {name for name in sections if name.islower()} == set(usage) - {None}
    for verb, options in usage.items():
        assert set(re.findall(r"--[a-z][a-z-]*", sections[verb or "OPTIONS"])) == options, verb
    assert set(re.search(r"--format (\S+)", sections["OPTIONS"])[1].split("|")) == formats_of(
        JOBDOCTOR
    )


@pytest.mark.parametrize("manpath", ["unset MANPATH", "export MANPATH=/usr/share/man"])
def test_the_module_follows_a_link_to_its_installation(installed, tmp_path, manpath):
    (module,) = (installed / "share/modulefiles/jobdoctor").iterdir()
    (tmp_path / "jobdoctor").mkdir()
    os.symlink(module, tmp_path / "jobdoctor" / module.name)
    script = f"""source /usr/share/modules/init/bash; {manpath}
        module use {shlex.quote(str(tmp_path))}; module load jobdoctor
        type -P jobdoctor; man -w jobdoctor; echo "$XDG_DATA_DIRS"; echo "$LOADEDMODULES"
        module unload jobdoctor; echo "$PATH" """
    said = output_of("bash", "-ec", script, env={"PATH": "/usr/bin:/bin", "HOME": tmp_path})
    assert said.splitlines() == [
        f"{installed}/bin/jobdoctor",
        f"{installed}/share/man/man1/jobdoctor.1",
        f"{installed}/share:/usr/local/share:/usr/share",
        "/".join(output_of(JOBDOCTOR, "--version").split()[:2]),
        "/usr/bin:/bin",
    ]
