"""Work sent to a Dask cluster gives the results of a serial run."""

import dask.dataframe as dd
import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import biased_frame, people
from sklearn.linear_model import LogisticRegression

from aif360_influence import compare, repair
from aif360_influence.study import run_study


@pytest.fixture(scope="module")
def client():
    # Two threads, since tasks in one process must take turns with its global state.
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


def tasks_run(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


def assert_same_on_the_cluster(client, work):
    before = tasks_run(client)
    with joblib.parallel_config("dask"):
        serial = work(1)
        assert tasks_run(client) == before
        spread = work(-1)
    assert tasks_run(client) > before
    pd.testing.assert_frame_equal(spread, serial, check_exact=True)
    return serial


def test_repair(client):
    X = biased_frame(1500, bias=3)
    options = {"y": X.pop("granted"), "sensitive_features": X.pop("sex"), "seed": 0}
    X["district"] = options["sensitive_features"] + X["debt"].to_numpy()[::-1]

    def work(n_jobs):
        return repair(X, model=LogisticRegression(), n_jobs=n_jobs, **options).rows

    assert assert_same_on_the_cluster(client, work)["changed"].any()


def test_a_policy_gives_the_same_edits_on_two_workers_as_on_one_table():
    (X, y, group), (new, labels, _) = people(1500), people(8000, seed=1)
    options = {"model": LogisticRegression(), "action": "relabel", "seed": 0}
    policy = repair(X, y, sensitive_features=group, **options).policy
    frame = dd.from_pandas(new.assign(repaid=labels), npartitions=6)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        lazy = policy.apply(frame[list(new)], frame["repaid"])
        assert tasks_run(client) == 0
        edits = lazy.compute()
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    pd.testing.assert_frame_equal(edits, policy.apply(new, labels), check_exact=True)
    assert edits["changed"].any()


def test_compare(client, biased):
    options = {"techniques": ["full", "repair_relabel"], "model": LogisticRegression(), "seed": 0}

    def work(n_jobs):
        return compare(biased, splits=2, n_jobs=n_jobs, **options).runs.drop(columns="seconds")

    assert assert_same_on_the_cluster(client, work)["error"].isna().all()


def test_study(client, tmp_path):
    options = {"permutations": 1, "architectures": 1, "steps": 100, "max_pairs": 4000}

    def work(n_jobs):
        folder = tmp_path / str(n_jobs)
        return run_study(folder, ["D3"], techniques=["MA", "Our"], n_jobs=n_jobs, **options).runs

    assert len(assert_same_on_the_cluster(client, work)) == 4
