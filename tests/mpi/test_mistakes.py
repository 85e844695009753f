"""Each wrong program gives one finding, at its marked lines, and its correct twin gives none."""

import re
from collections import namedtuple

import pytest

from support.cluster import wait_until
from support.mpi_run import CASE_FILES, PROGRAMS, Runner, lines_of, marked_lines
from support.product import words

Case = namedtuple("Case", "name severity code says level", defaults=["single"])

# The job runs to its end, so these share one.
SURVIVED = [
    Case("int_as_float", "error", "type-mismatch", "sends 1 x MPI_INT .* receives 1 x MPI_FLOAT"),
    Case("members_swapped", "error", "type-mismatch", "48 bytes of mixed types"),
    Case("repeated_mistake", "error", "type-mismatch", "seen [23]00 times"),
    Case("truncation_handled", "error", "truncation", "sends 8 x MPI_INT"),
    Case("send_buffer_reused", "error", "buffer-modified", "send buffer changed"),
    Case("persistent_buffer_reused", "error", "buffer-modified", "seen 20 times"),
    Case("receive_buffer_written", "error", "buffer-modified", "receive buffer written"),
    Case("collective_buffer_reused", "error", "buffer-modified", "MPI_Iallreduce"),
    Case("put_buffer_reused", "error", "buffer-modified", "MPI_Put"),
    Case("window_memory_freed", "warning", "buffer-modified", "freed before the window"),
    Case("payload_damaged", "error", "payload-corrupt", "checksum"),
    Case("receives_overlap", "error", "buffer-overlap", "writes a buffer that a pending MPI_Irecv"),
    Case("columns_overlap", "error", "buffer-overlap", "reads a buffer that a pending MPI_Irecv"),
    Case("started_into_pending_buffer", "error", "buffer-overlap", "MPI_Start uses memory"),
    Case("wildcard_race", "note", "wildcard-race", "could have taken"),
    Case("pointer_sent", "note", "pointer-sent", "at byte 8"),
    Case("heap_buffer_too_small", "error", "buffer-too-small", "40 bytes.* allocated with 36"),
    Case("local_buffer_too_small", "error", "buffer-too-small", "`values` has room for 32"),
    Case("global_of_other_type", "error", "buffer-type", "MPI_DOUBLE .* `values` has long"),
    Case("member_at_wrong_offset", "error", "buffer-type", "byte 4, where `record` has padding"),
    Case("all_send_little_first", "error", "unsafe-send", "rank 0 would wait .* for rank 1"),
    Case("send_across_barrier", "error", "unsafe-send", "same collective"),
    Case("request_overwritten", "error", "leak", "never completed"),
    Case("puts_conflict", "error", "rma-conflict", "byte 0 of rank 0's window"),
    Case("never_received", "error", "message-lost", "tag 99 to rank 1"),
]
SURVIVED_MISMATCHES = [
    Case("operation_differs", "error", "collective-mismatch", "gives MPI_SUM .* gives MPI_MAX"),
    Case("nonblocking_type_differs", "error", "collective-mismatch", "2 x MPI_FLOAT"),
    Case("share_differs", "error", "collective-mismatch", "sends 1 x MPI_FLOAT"),
]
# The job may crash, hang or abort, as the library sees fit.
FATAL = [
    Case("truncation", "error", "truncation", "sends 8 x MPI_INT .* receives 4 x MPI_INT"),
    Case("late_mistake_then_abort", "error", "type-mismatch", "sends 1 x MPI_FLOAT"),
    Case("pointer_followed", "error", "pointer-sent", "rank 1 faulted"),
    Case("order_differs", "error", "collective-mismatch", "calls MPI_Barrier"),
    Case("root_differs", "error", "collective-mismatch", "gives the root"),
    Case("count_differs", "error", "collective-mismatch", "4 x MPI_INT"),
    Case("total_as_receive_count", "error", "collective-mismatch", "expects 2 x MPI_INT"),
    Case("buffers_aliased", "error", "buffer-overlap", "send and receive buffers overlap"),
    Case("before_init", "error", "lifecycle", "before MPI_Init"),
    Case("after_finalize", "error", "lifecycle", "after MPI_Finalize"),
    Case("no_finalize", "error", "lifecycle", "without MPI_Finalize"),
    Case("rank_out_of_range", "error", "invalid-argument", "destination is 2"),
    Case("type_not_committed", "error", "invalid-argument", "never committed"),
    Case("stale_communicator", "error", "invalid-argument", "already freed"),
    Case("unwatched_call_rejected", "error", "invalid-argument", "rejected by the MPI library"),
    Case("buffer_unmapped", "error", "crash", "0x100000000000"),
    Case("started_twice", "error", "request-misuse", "already active"),
    Case("put_outside_epoch", "error", "rma-epoch", "no fence, start or lock"),
    Case("put_beyond_window", "error", "rma-bounds", "bytes 16 to 19"),
    Case("sum_in_threads_case", "error", "concurrent-collective", "MPI_Allreduce", "multiple"),
    Case("dup_in_openmp", "error", "concurrent-collective", "MPI_Comm_dup", "multiple"),
    Case("take_turns_case", "note", "concurrent-collective", "no order", "serialized"),
    Case("reduce_in_turn_case", "error", "concurrent-collective", "different order", "multiple"),
    Case("call_from_worker_case", "error", "thread-level", "FUNNELED", "funneled"),
    Case("wait_in_threads_case", "error", "request-misuse", "another thread", "multiple"),
]
DEADLOCKS = [
    Case("both_receive_first", "error", "deadlock", "rank 0 waits in MPI_Recv.* from rank [12]"),
    Case("tag_differs", "error", "deadlock", "did send it a message.* with tag 2"),
    Case("nobody_sends", "error", "deadlock", "any tag from any rank"),
    Case("both_send_much_first", "error", "deadlock", "rank 1 to receive 1048576 bytes"),
    Case("exposure_never_completed", "error", "deadlock", "rank 1 to post or complete"),
    Case("released_by_thread", "error", "deadlock", "MPI_Recv", "multiple"),
]
THREE_HOSTS = {"ranks": 3, "hosts": "n1,n2,n3"}


def cases_in(file):
    return re.findall(r"^CASE\((\w+)\)", (PROGRAMS / file).read_text(), re.M)


def run_from(runner, file, mode, *cases, ranks=2):
    """For a file of cases that is a program of its own."""
    program = runner.builder.build(
        f"{file}.{runner.mpi}", f"mpicc.{runner.mpi}", "-g", "main.c", file
    )
    return runner.run([*runner.launch(ranks), program, "single", mode, *cases])


def names(cases):
    return [case.name for case in cases]


def marks(name):
    function = name.removesuffix("_case")
    return set().union(*(marked_lines(file, function) for file in CASE_FILES))


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=names(cases))


def assert_found(report, cases):
    """The findings are those of these cases, one each, and point to their marked lines."""
    left = list(report.findings)
    for case in cases:
        found = [finding for finding in left if lines_of(finding) & marks(case.name)]
        assert len(found) == 1, f"{case.name}\n{report}"
        finding = found[0]
        assert (finding["severity"], finding["code"]) == (case.severity, f"mpi-{case.code}"), report
        assert re.search(case.says, words(finding)), finding
        assert marks(case.name) <= lines_of(finding), finding
        assert finding["ranks"] and finding["hosts"] and finding["fixes"][0]["text"], finding
        left.remove(finding)
    assert not left, report


def assert_clean(report):
    assert (report.status, report.verdict, report.findings) == (0, "ok", []), report
    assert report.output == "finished\n"


def single_threaded_twins():
    cases = SURVIVED + SURVIVED_MISMATCHES + FATAL + DEADLOCKS
    twins = [case.name for case in cases if case.level == "single"]
    twins.remove("pointer_followed")  # Its twin still sends the pointer.
    return twins + ["objects_leaked"] + cases_in("healthy.c")


@pytest.mark.parametrize("cases", [SURVIVED, SURVIVED_MISMATCHES], ids=["various", "mismatches"])
def test_mistakes_that_the_job_survives(local, cases):
    report = local.cases(*names(cases))
    assert_found(report, cases)
    assert (report.status, report.run["status"]) == (1, 0) and "finished\n" in report.output


@each(FATAL)
def test_findings_outlive_the_job(local, case):
    report = local.cases(case.name, level=case.level)
    assert_found(report, [case])
    assert report.status == (report.run["status"] or int(case.severity == "error"))


@each(DEADLOCKS)
def test_a_deadlock_is_explained_and_ended(local, case):
    report = local.cases(case.name, level=case.level)
    assert_found(report, [case])
    assert report.status == 1
    assert wait_until(lambda: not local.place.processes())


def test_each_kind_of_leak_is_a_warning(local):
    report = local.cases("objects_leaked")
    assert (report.status, report.verdict) == (0, "warning")
    assert report.codes == ["mpi-leak"] * 5
    assert set().union(*map(lines_of, report.findings)) == marks("objects_leaked")


def test_correct_twins(local):
    assert_clean(local.cases(*single_threaded_twins(), wrong=False))


@pytest.mark.parametrize("name", cases_in("callbacks.c"))
def test_callbacks(local, name):
    assert_clean(run_from(local, "callbacks.c", "right", name))


@pytest.mark.parametrize("mode", ["right", "wrong"], ids=["buffered", "synchronous"])
def test_serving_whoever_comes_first_needs_no_buffering(local, mode):
    report = run_from(local, "choices.c", mode, *cases_in("choices.c"), ranks=3)
    assert (report.status, report.output) == (0, "finished\n"), report
    # The server sleeps while its clients wait, which may well make it a slow rank.
    assert set(report.codes) <= {"mpi-wildcard-race", "slow-rank"}, report


def test_a_session_is_not_held_to_the_rules_of_mpi_init(local):
    if local.mpi != "mpich":
        pytest.skip("Open MPI 4 has no sessions")
    program = local.builder.build("session", "mpicc.mpich", "-pthread", "session.c")
    report = local.run([*local.launch(), program])
    assert (report.status, report.output, report.findings) == (0, "2\n" * 2, []), report
    assert {"leaks", "the thread level"} <= {gap["what"] for gap in report.json["not_checked"]}


@pytest.mark.parametrize("hint, codes", [("true", []), ("false", ["mpi-payload-corrupt"])])
def test_messages_may_overtake_only_if_the_program_allows_it(local, hint, codes):
    compiler, shared = f"mpicc.{local.mpi}", ["-shared", "-fPIC", "-DLIBRARY"]
    library = local.builder.build(f"overtaking.{local.mpi}.so", compiler, *shared, "overtaking.c")
    program = local.builder.build(f"overtaking.{local.mpi}", compiler, "overtaking.c", library)
    report = local.run([*local.launch(), program, hint])
    assert (report.output, report.codes) == ("2 1\n", codes), report


def test_correct_twins_with_threads(local):
    twins = [case.name for case in FATAL if case.level != "single"] + ["threads_share_a_tag"]
    assert_clean(local.cases(*twins, wrong=False, level="multiple"))


def test_requests_that_share_a_handle(local):
    alone = ["requests_swapped", "request_variable_reused_among_many", "requests_shuffled"]
    assert_clean(local.cases(*alone, wrong=False))
    assert_clean(local.cases("requests_shuffled_in_threads", wrong=False, level="multiple"))


def test_a_pointer_that_is_overwritten_stays_a_note(openmpi):
    report = openmpi.cases("pointer_followed", wrong=False)
    assert (report.status, report.only("mpi-pointer-sent")["severity"]) == (0, "note")


@pytest.mark.parametrize(
    "name, level, ranks",
    [
        ("slow_rank", "single", 3),
        ("stopped_rank", "single", 2),
        ("slow_collective", "single", 2),
        ("released_by_thread", "multiple", 2),
    ],
)
def test_a_slow_job_is_not_ended(openmpi, name, level, ranks):
    report = openmpi.cases(name, wrong=False, level=level, ranks=ranks)
    assert (report.status, report.output) == (0, "finished\n"), report
    assert not [code for code in report.codes if code.startswith("mpi-")], report


def test_mistakes_on_three_hosts(remote):
    report = remote.cases(*names(SURVIVED), **THREE_HOSTS)
    assert_found(report, SURVIVED)
    assert report.json["hosts"] == ["n1", "n2", "n3"]
    assert "@jobdoctor" not in report.stderr


def test_correct_twins_on_three_hosts(remote):
    report = remote.cases(*single_threaded_twins(), wrong=False, **THREE_HOSTS)
    assert_clean(report)
    assert "".join(f"line {i} @jobdoctor\n" for i in range(300)) + "no newline @" in report.stderr


@each(
    [
        case
        for case in FATAL + DEADLOCKS
        if case.name in ("truncation", "count_differs", "sum_in_threads_case", "both_receive_first")
    ]
)
def test_fatal_mistakes_on_three_hosts(remote, case):
    assert_found(remote.cases(case.name, level=case.level, **THREE_HOSTS), [case])
    assert wait_until(lambda: not remote.place.processes())


def test_a_mistake_on_many_ranks_is_one_finding(openmpi):
    finding = openmpi.cases("repeated_mistake", ranks=12).only("mpi-type-mismatch")
    assert finding["ranks"] == list(range(12)) and "seen 1200 times" in words(finding)


def test_mistakes_under_srun(slurm_job, builder):
    if "pmix" not in slurm_job.place.output("srun --mpi=list 2>&1"):
        pytest.skip("this Slurm has no PMIx")
    runner = Runner(slurm_job.place, builder, "openmpi", slurm_job.folder)
    runner.env.update(slurm_job.env)
    launch = ["srun", "--label", "--mpi=pmix", "-N3", "-n3"]
    report = runner.run([*launch, builder.cases("openmpi"), "single", "wrong", *names(SURVIVED)])
    assert_found(report, SURVIVED)
    assert report.stderr.startswith("verdict: the application is at fault\nerror["), report.stderr
