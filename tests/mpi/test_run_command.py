"""`run` as a command: the job's streams, status and signals, its options and its limits."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from support.cluster import children, wait_until
from support.mpi_run import lines_of, marked_lines
from support.product import JOBDOCTOR, SANITIZED, jobdoctor, words

static_only = pytest.mark.skipif(SANITIZED, reason="the sanitized jobdoctor takes LD_PRELOAD too")


def gaps(report):
    return "\n".join(f"{gap['what']} ({gap['why']})" for gap in report.not_checked)


@pytest.mark.parametrize("launched", [False, True])
def test_streams_and_status_pass_through(openmpi, launched):
    script = "cat; printf 'no newline' >&2; exit 7"
    report = openmpi.run(
        [*(openmpi.launch(1) if launched else []), "sh", "-c", script], input="text\n"
    )
    assert (report.status, report.output) == (7, "text\n")
    assert "no newline" in report.stderr and "@jobdoctor" not in report.stderr


def test_ranks_whose_mpi_was_not_seen_are_not_called_ok(openmpi):
    report = openmpi.run([*openmpi.launch(), "true"])
    assert (report.status, report.verdict, report.findings) == (0, "incomplete", [])
    assert "no call reached a checker" in gaps(report)


def test_a_signal_that_ends_the_job_is_its_status(openmpi):
    assert openmpi.run(["sh", "-c", "kill -USR2 $$"]).status == 128 + signal.SIGUSR2


def test_a_missing_program(openmpi):
    report = openmpi.run(["./absent"])
    assert report.status == 127 and "cannot start ./absent" in report.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "name a command"),
        (["--messages=colour=red", "true"], "from=RANK"),
        (["--messages=tag=", "true"], "from=RANK"),
        (["--messages=limit=0", "true"], "limit from 1"),
        (["--as-agent", "00", "true"], "damaged"),
    ],
)
def test_wrong_usage(arguments, message):
    done = jobdoctor("run", *arguments)
    assert done.returncode == 2 and message in done.stderr


def test_the_text_report_goes_to_standard_error(openmpi):
    done = jobdoctor("run", *openmpi.cases_command(["int_as_float"], True), prefix=openmpi.prefix())
    assert (done.returncode, done.stdout) == (1, "finished\n")
    assert "\nerror[mpi-type-mismatch]: MPI_Recv receives other types" in done.stderr


def test_no_payload_is_recorded_unless_asked_for(openmpi):
    assert "messages" not in openmpi.cases("send_buffer_reused").run


def test_messages_are_listed_with_both_sides(local):
    report = local.cases("send_buffer_reused", "never_received", flags="--messages")
    arrived, lost = report.run["messages"]
    assert (arrived["from"], arrived["to"], arrived["tag"]) == (0, 1, 0)
    assert [arrived["sent"][key] for key in ("count", "type", "values")] == [
        4,
        "MPI_DOUBLE",
        "1 2 3 4",
    ]
    assert arrived["arrived"]["values"].startswith("1 2 3 ")
    assert lost["tag"] == 99 and "arrived" not in lost
    shown = jobdoctor("show", local.report_file).stdout
    assert "rank 0 to rank 1, tag 99\n  sent    1 x MPI_INT  [0]" in shown


def test_messages_can_be_filtered(openmpi):
    report = openmpi.cases("repeated_mistake", wrong=False, flags="--messages from=1,tag=0,limit=5")
    listed = report.run["messages"]
    assert [(each["from"], each["arrived"]["values"]) for each in listed] == [
        (1, str(i)) for i in range(5)
    ]
    assert all(each["sent"]["checksum"] == each["arrived"]["checksum"] for each in listed)
    assert "later messages" in gaps(report)


@pytest.mark.parametrize("way", ["option", pytest.param("inherited", marks=static_only), "env"])
def test_the_users_preload_is_kept(openmpi, way):
    tool = openmpi.builder.build("tool.so", "mpicc.openmpi", "-shared", "-fPIC", "damaging_tool.c")
    *launch, program, level, mode, name = openmpi.cases_command(["truncation"], False)
    if way == "inherited":
        openmpi.env["LD_PRELOAD"] = tool
    elif way == "option" and SANITIZED:
        pytest.skip("the sanitized jobdoctor takes LD_PRELOAD too")
    else:
        launch += ["-x" if way == "option" else "env", f"LD_PRELOAD={tool}"]
    report = openmpi.run([*launch, program, level, mode, name], flags="--messages")
    assert "the tool ran" in report.output and report.codes == ["mpi-payload-corrupt"], report
    (message,) = report.run["messages"]
    assert (message["sent"]["values"][:5], message["arrived"]["values"][:5]) == ("0 0 0", "0 8 0")


def test_a_function_that_the_library_lacks_is_not_found(local):
    program = local.builder.build(f"newer.{local.mpi}", f"mpicc.{local.mpi}", "newer_functions.c")
    report = local.run([*local.launch(), program])
    assert (report.output, report.findings) == ("2 1\n" * 2, []), report


def test_a_program_with_address_sanitizer_still_runs(openmpi):
    program = openmpi.builder.build("asan", "mpicxx.openmpi", "-fsanitize=address", "mismatch.cc")
    command = ["env", "ASAN_OPTIONS=detect_leaks=0", program, "wrong"]
    # Before GCC 14, ASan crashes at random under the wider address randomisation of new kernels.
    fixed = ["setarch", "-R"] if subprocess.run(["setarch", "-R", "true"]).returncode == 0 else []
    assert openmpi.run([*openmpi.launch(), *fixed, *command]).codes == ["mpi-type-mismatch"]


def test_a_launcher_inside_a_script(local):
    command = " ".join(map(str, local.cases_command(["int_as_float"], True)))
    report = local.run(["sh", "-c", f"{command}; {command}"])
    assert report.only("mpi-type-mismatch")["ranks"] == [0, 1]
    assert (report.output, report.run["ranks"]) == ("finished\n" * 2, 4)


def test_a_script_that_reaches_other_hosts_is_checked_in_part(remote):
    command = remote.cases_command(["operation_differs"], False, hosts="n1,n2")
    # MPICH itself often hangs at the end of a healthy run.
    if remote.mpi == "mpich":
        command = remote.cases_command(["no_finalize"], True, hosts="n1,n2")
    report = remote.run(["sh", "-c", " ".join(map(str, command))])
    assert report.verdict != "ok" and "each was checked alone" in gaps(report), report


def test_ranks_with_different_programs(openmpi):
    cases = openmpi.builder.cases("openmpi")
    shutil.copy(cases, openmpi.folder / "other")
    arguments = ["single", "wrong", "int_as_float"]
    report = openmpi.run(
        [*openmpi.launch(1), cases, *arguments, ":", "-n", "1", "other", *arguments]
    )
    assert lines_of(report.only("mpi-type-mismatch")) == marked_lines("messages.c", "int_as_float")


def without_checker_on_rank_0(runner):
    rank = "$OMPI_COMM_WORLD_RANK$PMI_RANK"
    cases = runner.builder.cases(runner.mpi)
    return ["sh", "-c", f"[ {rank} = 1 ] || unset LD_PRELOAD; exec {cases} single right truncation"]


def test_a_job_runs_though_a_rank_has_no_checker(local):
    report = local.run([*local.launch(), *without_checker_on_rank_0(local)])
    assert (report.status, report.output, report.verdict) == (0, "finished\n", "incomplete"), report
    assert "each was checked alone" in gaps(report)


@pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)
def test_across_hosts_a_rank_without_a_checker_ends_the_wait(remote):
    command = [*remote.launch(hosts="n1,n2"), *without_checker_on_rank_0(remote)]
    command[-1] = command[-1].replace("truncation", "slow_rank")
    report = remote.run(command, flags="--timeout 1")
    assert (report.status, report.verdict) == (3, "incomplete"), report
    assert "waited for ranks that have none" in gaps(report)


def test_a_limit_on_file_sizes_kills_nothing(openmpi):
    *launch, program, level, mode, name = openmpi.cases_command(["truncation"], False)
    report = openmpi.run([*launch, "prlimit", "--fsize=4200000", program, level, mode, name])
    assert (report.status, report.output) == (0, "finished\n"), report


def test_a_rank_is_checked_with_its_standard_error_closed(openmpi):
    report = openmpi.run(
        openmpi.cases_command(["no_finalize"], False)[3:], preexec_fn=lambda: os.close(2)
    )
    assert (report.status, report.verdict) == (0, "ok"), report


def test_tagged_output_carries_no_frames(remote):
    command = remote.cases_command(["int_as_float"], True, hosts="n1,n2")
    command.insert(1, "--tag-output" if remote.mpi == "openmpi" else "-l")
    report = remote.run(command)
    assert report.only("mpi-type-mismatch")["hosts"] == ["n1", "n2"]
    # Open MPI now and then warns that it lost a race to its own child.
    said = re.sub(r".*setpgid.*\n", "", report.stderr)
    assert re.match(r"verdict: .*\nerror\[mpi-type-mismatch]", said), report.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_an_interrupted_job_says_where_its_ranks_were(local, number):
    command = [
        *local.prefix(),
        JOBDOCTOR,
        *local.run_words(local.cases_command(["one_rank_never_comes"], True)),
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert process.stdout.readline() == "waiting\n"
        assert children(process.pid)
        os.kill(process.pid, number)
        process.wait(timeout=60)
    report = local.report(process.returncode)
    finding = report.only("job-interrupted")
    assert "rank 0: outside MPI since MPI_Barrier" in words(finding), finding
    assert "rank 1: in MPI_Allreduce" in words(finding), finding
    assert lines_of(finding) == marked_lines("collectives.c", "one_rank_never_comes")
    # Hydra does not always fail when it is interrupted.
    assert (report.status, report.verdict) == (report.run["status"], "incomplete")
    assert wait_until(lambda: not local.place.processes())


def test_an_installed_copy_finds_its_libraries(openmpi, tmp_path):
    (tmp_path / "bin").mkdir()
    installed = shutil.copy(JOBDOCTOR, tmp_path / "bin")
    command = [
        *openmpi.prefix(),
        installed,
        *openmpi.run_words(openmpi.cases_command(["int_as_float"], True)),
    ]
    assert subprocess.run(command, capture_output=True).returncode == 0
    assert (
        "is not installed" in json.loads(openmpi.report_file.read_text())["not_checked"][0]["why"]
    )
    (tmp_path / "libexec/jobdoctor").mkdir(parents=True)
    for library in (JOBDOCTOR.parent / "agents/mpi").glob("*.so"):
        shutil.copy(library, tmp_path / "libexec/jobdoctor")
    assert subprocess.run(command, capture_output=True).returncode == 1
