"""The one way in to joblib."""

import os
import subprocess
import sys

import psutil
import pytest
from joblib import delayed, parallel_config
from processes import still_running

from aif360_influence._utils.workers import parallel

CALLER = """
import os, time
from joblib import delayed
from aif360_influence._utils.workers import parallel

def work():
    os.write(1, f"{os.getpid()}\\n".encode())
    time.sleep(120)

parallel(2, batch_size=1)(delayed(work)() for _ in range(2))
"""


@pytest.mark.skipif(os.name != "posix", reason="workers watch their parent on POSIX only")
def test_workers_end_when_their_caller_is_killed():
    with subprocess.Popen([sys.executable, "-c", CALLER], stdout=subprocess.PIPE) as caller:
        workers = [psutil.Process(int(caller.stdout.readline())) for _ in range(2)]
        assert still_running(workers, seconds=1) == workers
        caller.kill()
    assert still_running(workers) == []


def test_the_multiprocessing_backend_is_refused_only_where_it_would_fork():
    with parallel_config(backend="multiprocessing"):
        with pytest.raises(ValueError, match="backend='loky'"):
            parallel(2)
        assert list(parallel(None, return_as="generator")([delayed(abs)(-1)])) == [1]
    with (
        parallel_config(backend="multiprocessing", n_jobs=2),
        pytest.raises(ValueError, match="backend='loky'"),
    ):
        parallel(None)


def test_the_users_own_initializer_still_runs(tmp_path):
    with parallel_config(backend="loky", initializer=os.chdir, initargs=(tmp_path,)):
        assert parallel(2)([delayed(os.getcwd)()]) == [str(tmp_path)]
