"""A migration on a real Dask cluster, whose processes are on this machine."""

import contextlib
import fcntl
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from dask.distributed import Client, LocalCluster
from migrating import manifest, migrate, outputs, put, save_many, save_mixed_tree, states, wait_for
from support import BINARY, SANITIZED

if SANITIZED:
    pytest.skip("Python cannot load a sanitized library", allow_module_level=True)
import mdconvert.dask


def hold_up(stack, output):
    """Locks an output in every shard, as a reviewer would, so that its shard waits midway."""
    for k in "123":
        path = put(f"out/.mdconvert/shards/{k}-of-3/{output}")
        fcntl.flock(stack.enter_context(path.open()), fcntl.LOCK_EX)


def kill_the_worker_that_waits(workers, output):
    """As if its machine were lost: the program that it runs goes too."""
    for worker in workers:
        for process in worker.children(recursive=True):
            with contextlib.suppress(psutil.Error, OSError):
                if any(file.path.endswith(output) for file in process.open_files()):
                    program = process.parent()
                    worker.kill()
                    program.kill()
                    return True
    return False


def test_a_cluster_that_loses_a_worker_gives_the_same_migration(tmp_path):
    save_mixed_tree()
    save_many(30)
    shutil.make_archive("all", "gztar", "src")
    whole = migrate(source="all.tar.gz", to="whole", status=3)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor() as background,
    ):

        def run(*arguments, **options):
            options = {"client": client, "program": BINARY, **options}
            return mdconvert.dask.migrate("all.tar.gz", "out", arguments, **options)

        workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
        with contextlib.ExitStack() as locks:
            late = "old/lite/model.tflite.yaml"
            hold_up(locks, late)
            running = background.submit(run, shards=3)
            wait_for(lambda: running.done() or kill_the_worker_that_waits(workers, late))
        counts = running.result()
        assert counts["reused"] > 0, "the shard of the lost worker did not resume"
        assert {**counts, "reused": 0} == whole
        assert list(manifest()) == list(manifest("whole"))
        assert states() == states("whole")
        assert outputs() == outputs("whole")
        assert len(list(Path("out").rglob("*.receipt"))) == 1

        assert run()["reused"] == whole["models"]
        with pytest.raises(mdconvert.dask.MigrationError, match="--nonsense"):
            run("--nonsense", retries=0)
        with pytest.raises(mdconvert.dask.MigrationError, match="cannot find the program"):
            run(program="absent", retries=0)
