"""The main story: a CUDA and MPI program that runs on one host and cannot load on the others."""

import shlex

import pytest

from support.cluster import PRIVATE
from support.mpi import ALL_HOSTS, CANNOT_LOAD, HYDRA, OPENMPI
from support.product import words

BROKEN = [
    ("openmpi", "mpirun.openmpi -H n1,n2,n3"),
    ("openmpi", "mpiexec.openmpi -x HOME -np 3 --host n1,n2,n3"),
    ("mpich", "mpirun.mpich -genvnone -hosts n1,n2,n3"),
    ("mpich", "mpiexec.hydra -genvlist HOME,USER -hosts n1,n2,n3 -n 3"),
]
HEALTHY = [
    ("openmpi", "mpirun.openmpi -x LD_LIBRARY_PATH -H n1,n2,n3"),
    ("mpich", "mpirun.mpich -hosts n1,n2,n3"),
]

both_dropping = pytest.mark.parametrize("launch", [BROKEN[0][1], BROKEN[2][1]])
both_forwarding = pytest.mark.parametrize("launch", [launch for _, launch in HEALTHY])


@pytest.mark.parametrize("mpi, launch", BROKEN)
def test_library_path_is_not_forwarded(cluster_job, mpi, launch):
    job, cudart = cluster_job, cluster_job.programs.cudart
    job.use_cuda_mpi(mpi)
    job.fails(f"{launch} ./app", f"{cudart.name}: {CANNOT_LOAD}")

    finding = job.has_error(f"{launch} ./app", "library-not-found")
    assert (finding["hosts"], finding["ranks"]) == (["n2", "n3"], [1, 2])
    assert cudart.name in finding["summary"]
    for fact in ("n1", str(cudart.parent), "LD_LIBRARY_PATH"):
        assert fact in words(finding)

    ranks = job.is_repaired(finding, "confirmed", ALL_HOSTS)
    assert [rank.world for rank in ranks] == [3, 3, 3]


@pytest.mark.parametrize("mpi, launch", HEALTHY)
def test_forwarded_library_path_is_quiet(cluster_job, mpi, launch):
    job, cudart = cluster_job, cluster_job.programs.cudart
    job.use_cuda_mpi(mpi)
    report = job.is_healthy(f"{launch} ./app", ALL_HOSTS)
    (loaded,) = [each for each in report.objects if each["name"] == cudart.name]
    assert (loaded["path"], loaded["found_by"]) == (str(cudart), "LD_LIBRARY_PATH")


def test_text_report_of_the_story(cluster_job):
    job = cluster_job
    job.use_cuda_mpi("openmpi")
    done = job.jobdoctor(f"{OPENMPI} -H n1,n2,n3 ./app")
    lines = [line.strip() for line in done.stdout.splitlines()]

    assert done.returncode == 1, done
    cudart = job.programs.cudart.name
    assert lines[0] == f"error[library-not-found]: ./app cannot load {cudart} on n[2-3]"
    assert "fix (confirmed on 3 hosts):" in lines
    assert f"{OPENMPI} -x LD_LIBRARY_PATH -H n1,n2,n3 ./app" in lines
    assert "1 error, 3 hosts" in lines[-1] and "jobdoctor explain library-not-found" in lines[-1]


@pytest.mark.parametrize(
    "launch",
    [
        f"{OPENMPI} --bind-to none -H n1:4,n2:4,n3:4",
        f"{HYDRA} -genvnone -hosts n1:4,n2:4,n3:4 -n 12",
    ],
)
def test_many_ranks_make_one_finding(cluster_job, launch):
    cluster_job.fails(f"{launch} ./app", CANNOT_LOAD)
    finding = cluster_job.has_error(f"{launch} ./app", "library-not-found")
    assert (finding["hosts"], finding["ranks"]) == (["n2", "n3"], list(range(4, 12)))
    assert "n[2-3]" in finding["summary"]
    cluster_job.is_repaired(finding, "confirmed", sorted(ALL_HOSTS * 4))


@pytest.mark.parametrize(
    "launch", [f"{OPENMPI} -H n2,n3", f"{HYDRA} -genvnone -hosts n2,n3"], ids=["openmpi", "hydra"]
)
def test_no_rank_on_the_launching_host(cluster_job, launch):
    cluster_job.fails(f"{launch} ./app", CANNOT_LOAD)
    finding = cluster_job.has_error(f"{launch} ./app", "library-not-found")
    assert finding["hosts"] == ["n2", "n3"]
    cluster_job.is_repaired(finding, "confirmed", ["n2", "n3"])


@pytest.mark.parametrize("launch", [f"{OPENMPI} -H n1,n2,n3", f"{HYDRA} -hosts n1,n2,n3"])
def test_library_path_is_not_set_at_all(cluster_job, launch):
    del cluster_job.env["LD_LIBRARY_PATH"]
    cluster_job.fails(f"{launch} ./app", CANNOT_LOAD)
    finding = cluster_job.has_error(f"{launch} ./app", "library-not-found")
    assert finding["hosts"] == ALL_HOSTS and "n[1-3]" in finding["summary"]
    cluster_job.is_repaired(finding, "confirmed", ALL_HOSTS)


@both_dropping
def test_spaces_and_quotes_survive_the_fix(cluster_job, launch):
    job = cluster_job
    job.move_to(job.folder / """Ann's "best" job & co""")
    (job.folder / "app").rename(job.folder / "my 'app'")
    arguments = ["two words", "it's", '"quoted"', "$HOME", "`id`", "*", "a\\b", "-n", "é;#", "a\nb"]
    line = launch + " " + shlex.join(["./my 'app'", *arguments])
    job.fails(line, CANNOT_LOAD)

    ranks = job.is_repaired(job.has_error(line, "library-not-found"), "confirmed", ALL_HOSTS)
    assert [rank.arguments for rank in ranks] == [arguments] * 3


@both_forwarding
def test_spaces_and_quotes_in_a_healthy_job(cluster_job, launch):
    cluster_job.move_to(cluster_job.folder / """Ann's "best" job & co""")
    cluster_job.is_healthy(f"""{launch} ./app 'two words' "it's" '' """, ALL_HOSTS)


def install_privately(job, hosts):
    """Leaves the library only in the private folders of `hosts`."""
    library = job.lib / "libsolver.so.1"
    for host in hosts:
        job.place.on(host, "cp", library, PRIVATE)
    library.unlink()
    job.env["LD_LIBRARY_PATH"] = PRIVATE


@both_forwarding
def test_one_host_lacks_the_file(cluster_job, launch):
    install_privately(cluster_job, ["n1", "n2"])
    cluster_job.fails(f"{launch} ./app", CANNOT_LOAD)
    finding = cluster_job.has_error(f"{launch} ./app", "library-not-found")
    assert finding["hosts"] == ["n3"]
    for fix in finding.get("fixes", []):
        if fix.get("command"):
            cluster_job.works(fix["command"], ALL_HOSTS)


@both_dropping
def test_forwarding_is_not_confirmed_where_it_cannot_help(cluster_job, launch):
    install_privately(cluster_job, ["n1"])
    cluster_job.fails(f"{launch} ./app", CANNOT_LOAD)
    finding = cluster_job.has_error(f"{launch} ./app", "library-not-found")
    assert finding["hosts"] == ["n2", "n3"]
    assert all(fix["confidence"] == "suggested" for fix in finding.get("fixes", [])), finding


@both_forwarding
def test_a_private_copy_on_each_host_is_quiet(cluster_job, launch):
    install_privately(cluster_job, ALL_HOSTS)
    cluster_job.is_healthy(f"{launch} ./app", ALL_HOSTS)
