import contextlib
import gc
import json
import signal
import threading

import numpy as np
import pytest
import tensorflow as tf
from helpers import biased_dataset, biased_frame, run_python

from aif360_influence import MLP, InfluencePruner
from aif360_influence._models.keras.network import CACHED_NETWORKS, ROW_MULTIPLE, Network
from aif360_influence._models.keras.runtime import eagerly


def test_graph_mode_changes_no_result_and_global_state_is_left_as_found():
    eager, graph = (
        json.loads(run_python("use_everything.py", mode)) for mode in ("eager", "graph")
    )
    assert all(np.isfinite(result).all() for result in eager["results"])
    assert graph["results"] == eager["results"]
    assert eager["untouched"] and graph["untouched"]


def test_an_error_keeps_its_type_in_graph_mode():
    with tf.Graph().as_default(), pytest.raises(ZeroDivisionError):
        eagerly(lambda: 1 / 0)()


@pytest.fixture
def ctrl_c_enabled():
    # A job that a shell starts in the background ignores the signal.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("ctrl_c_enabled")
@pytest.mark.parametrize("graph_mode", [False, True])
@pytest.mark.filterwarnings("ignore:The cell")
def test_ctrl_c_stops_a_fit_and_leaves_the_pruner_as_it_was(biased, graph_mode):
    pruner = InfluencePruner(model=MLP(solver="adam", steps=250), seed=0).fit(biased)
    before = dict(vars(pruner))
    pruner.model.steps = 10**7  # minutes of training
    threading.Timer(1.5, signal.raise_signal, [signal.SIGINT]).start()
    context = tf.Graph().as_default() if graph_mode else contextlib.nullcontext()
    with pytest.raises(KeyboardInterrupt), context:
        pruner.fit(biased_dataset(seed=1))
    assert all(value is before[name] for name, value in vars(pruner).items())


def test_compiled_functions_do_not_pile_up():
    def live_networks():
        gc.collect()
        return sum(issubclass(type(item), Network) for item in gc.get_objects())

    frame, counts = biased_frame(), []
    for width in range(1, 2 * CACHED_NETWORKS + 1):
        X = np.tile(frame[["income"]], width)[: 100 + width]
        MLP((2,), steps=1).fit(X, frame["granted"][: len(X)])
        if width % CACHED_NETWORKS == 0:
            counts.append(live_networks())
    assert 0 < counts[1] <= counts[0]


@pytest.mark.filterwarnings("ignore:The cell")
def test_tensorflow_sees_few_lengths_since_it_keeps_a_kernel_for_each(monkeypatch):
    lengths, tensors = set(), Network.tensors

    def recording(network, *arrays):
        lengths.update(len(X) for X in arrays if X.shape[1:] == (network.n_features,))
        return tensors(network, *arrays)

    monkeypatch.setattr(Network, "tensors", recording)
    InfluencePruner(seed=0).fit(biased_dataset())
    assert lengths and all(length % ROW_MULTIPLE == 0 for length in lengths)
