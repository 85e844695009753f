"""Seeds for the target `reply`: what agents might say under `check`, `gpu` and `run`."""

import json
import tempfile
import zlib
from pathlib import Path

from support.cluster import LocalHost
from support.gpu_replay import recorded
from support.mpi_run import Builder, Runner
from support.product import JOBDOCTOR, REPOSITORY


def _sighting(rank, kind=None):
    library = {"name": "liba.so", "path": f"/{rank}/liba.so"}
    loading = {"target": "./app", "objects": [{**library, "needed_by": "./app", "found_by": "x"}]}
    if kind:
        symbols = [{"name": "f", "spelled": "f()"}]
        fault = {**library, "kind": kind, "needed_by": "./app", "found_by": "RPATH", "detail": "d"}
        fault |= {"versions": ["V1"], "symbols": symbols, "copies": [{"path": "/b/liba.so"}]}
        remedy = {"edits": [{"name": "A", "value": "/b"}], "cures": [0], "cures_all": True}
        remedy["fix"] = {"text": "set A", "confidence": "verified"}
        loading |= {"faults": [fault], "remedies": [remedy]}
    setting = {
        "protocols": ["pmix"],
        "mpi": {"family": "Open MPI 4", "path": "/libmpi.so.40", "protocols": ["pmix"]},
        "variables": [f"OMP_NUM_THREADS={rank + 1}"],
        "fingerprints": [{**library, "digest": str(rank)}],
        "interfaces": [{"name": "eth0", "address": "10.0.0.1", "network": "10.0.0.0/16"}],
        "cpu_count": 4,
    }
    place = {"host": f"n{rank + 1}", "key": str(rank), "rank": rank, "size": 2, "local_size": 1}
    return {**place, "directory": "/", "cpus": "0f", "loading": loading, "setting": setting}


def _process(rank, **more):
    place = {"sender": str(rank), "host": "n1", "rank": rank, "size": 2}
    return {**place, "has_checker": True, "job": 1, "phase": 3, "calls": 9, **more}


def _stuck(rank):
    thread = {"number": 1, "wait": 1, "is_in_call": True, "place": 1, "call": "MPI_Recv"}
    transfer = {"kind": 2, "peer": 1 - rank, "waiter": 1, "comm": 1, "place": 1}
    state = {"is_stalled": True, "threads": [thread], "transfers": [transfer]}
    return _process(rank, phase=2, state=state)


def _finished(rank):
    site = {"place": 1, "call": "MPI_Wait", "calls": 100, "seconds": 1 + 7 * rank}
    timing = {"seconds": site["seconds"], "span": 10, "sites": [site], "has_sent": True}
    timing["standstills"] = [{"place": 1, "waits": 50, "seconds": 4, "computed_seconds": 4}]
    message = {
        "is_arrival": bool(rank),
        "peer": 1 - rank,
        "type": "t",
        "values": "1",
        "checksum": "c",
    }
    event = {"fault": rank, "other_rank": 1 - rank, "count": 1, "call": "MPI_Send", "detail": "d"}
    links = [2, 2, 1 - rank, 1, 1, 0, 3, 1 - rank, 1, 2]
    return _process(rank, timing=timing, messages=[message], events=[event], links=links)


def _sensed(rank, kind=None):
    trace = {"pid": 5, "cards": ["GPU-1"], "span": 10, "launches": 90000, "busy_seconds": 3}
    trace |= {f"{name}_seconds": 4 for name in ("kernel", "starved", "pageable", "debug", "work")}
    trace["kernels"] = [{"name": "k", "launches": 9, "seconds": 3, "is_debug": True}]
    users = [{"pid": 5, "is_own": True, "busy": 4}, {"pid": 6, "busy": 5, "busy_beside": 5}]
    card = {"name": "H100", "uuid": "GPU-1", "users": users, "busy": 9, "shared": 5, "throttled": 4}
    cpu = {"seconds": 10, "cpu_seconds": 5, "running": 5, "demand": 10, "lost": 5, "crowded": 5}
    cpu |= {"cpus": [0], "host_cpus": 2, "busy_milliseconds": [10000, 0], "most_threads": 2}
    loads = {"has_cuda": True, "is_watched": True, "sighting": _sighting(rank, kind)}
    loads |= {"has_started": not kind, "has_exited": True, "status": 127 * bool(kind)}
    senses = {"host": "n1", "rank": rank, "size": 2, "seconds": 10, "has_ended": True}
    senses |= {"loads": loads, "cpu": cpu, "gpu": {"processes": [trace]}}
    senses["cards"] = {"seconds": 10, "cards": [card]}
    return {"sender": str(rank), "host": "n1", "senses": senses}


def _news(path):
    """From a file of `run --save-facts`."""
    facts = json.loads(path.read_text())
    news = [each["seen"] for each in facts.get("processes", [])]
    news += [{"host": "", "senses": rank} for rank in facts["ranks"]]
    news = [each | {"sender": str(number)} for number, each in enumerate(news)]
    return {"news": news, "status": facts.get("status", 0)}


def records():
    recordings = sorted(REPOSITORY.glob("tests/run/recorded/*.json"))
    yield from (_news(path) for path in recordings if path.stat().st_size < 8000)
    for kind in (None, "library-missing", "symbol-undefined", "driver-too-old"):
        yield {"sightings": [_sighting(0), _sighting(1, kind)]}
    for name in ("h100", "h200-shared"):
        place = {"host": "n1", "key": "0", "directory": "/", "loading": {"target": "gpu"}}
        yield {"sightings": [{**place, "gpu": recorded(name)}]}
    yield {"news": [_stuck(0), _stuck(1)]}
    yield {"news": [_finished(0), _finished(1)]}
    yield {"news": [_sensed(0), _sensed(1)]}
    yield {"news": [_sensed(0, "library-missing")], "status": 127}


def output():
    digits = zlib.compress(json.dumps({"host": "n1", "key": "k"}).encode()).hex()
    parts = [f"+ {digits[:20]}", f"= {digits[20:]}"]
    return "Welcome\n" + "".join(f"[0] {f'@jobdoctor T s {part}':.<511}\n" for part in parts)


_CASES = """int_as_float wildcard_race send_across_barrier all_send_little_first pointer_followed
    order_differs local_buffer_too_small uneven_work puts_conflict never_received""".split()


def record_real_runs(corpus):
    """Adds the news of real jobs. It differs from run to run, so the short runs do without."""
    if not JOBDOCTOR.exists() or (corpus / _CASES[-1]).exists():
        return
    host = LocalHost()
    with tempfile.TemporaryDirectory() as name:
        runner = Runner(host, Builder(Path(name)), "openmpi", Path(name))
        for case in _CASES:
            runner.cases(case, flags="--messages limit=4 --save-facts facts")
            (corpus / case).write_text(json.dumps(_news(runner.folder / "facts")))
    host.close()
