import functools
import hashlib
import http.server
import io
import threading
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from aif360_influence.datasets import (
    _sources,
    load_default,
    load_experiment,
    load_salary,
    load_student,
)

SALARY = b"sx rk yr dg yd sl\nmale full 9 doctorate 20 30000\nfemale assistant 1 masters 3 15000\n"
STUDENT = b'sex;age;G3\n"M";17;14\n"F";18;9\n'


@pytest.mark.parametrize(
    ("name", "rows", "favorable", "attributes", "protected"),
    [
        ("D1", 45_222, 11_208, 12, "sex"),
        ("D2", 43_131, 10_741, 12, "race"),
        ("D3", 1_000, 700, 20, "sex"),
        ("D4", 649, 348, 32, "sex"),
        ("D5", 6_150, 3_283, 10, "race"),
        ("D6", 6_150, 3_122, 10, "race"),
        ("D7", 30_000, 23_364, 23, "sex"),
        ("D8", 52, 26, 5, "sex"),
    ],
)
def test_experiments_match_table_2(request, name, rows, favorable, attributes, protected):
    bundled = name in ("D1", "D2", "D3")
    data = load_experiment(name, data_dir=None if bundled else request.getfixturevalue("data_dir"))
    assert (len(data.labels), data.labels.sum()) == (rows, favorable)
    assert len({feature.split("=")[0] for feature in data.feature_names}) == attributes
    assert data.protected_attribute_names == [protected]
    assert set(np.unique(data.protected_attributes)) == {0, 1}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve files on loopback in place of their publishers, with an empty cache."""
    monkeypatch.delenv("AIF360_INFLUENCE_DATA", raising=False)
    monkeypatch.setenv("AIF360_INFLUENCE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def publish(name, served, expected):
            (tmp_path / name).write_bytes(served)
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            source = _sources.SOURCES[name]._replace(
                url=url, sha256=hashlib.sha256(expected).hexdigest()
            )
            monkeypatch.setitem(_sources.SOURCES, name, source)
            return tmp_path / name

        yield publish
        server.shutdown()


def test_a_download_is_cached_and_a_damaged_cache_is_replaced(publish, tmp_path):
    served = publish("salary", SALARY, SALARY)
    load_salary()
    (tmp_path / "cache" / "salary.dat").write_bytes(b"damaged")
    load_salary()
    served.unlink()
    assert load_salary().labels.ravel().tolist() == [1, 0]


def test_a_file_is_taken_from_nested_archives(publish):
    content = STUDENT
    for member in ("student-por.csv", "student.zip"):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr(member, content)
        content = buffer.getvalue()
    publish("student", content, STUDENT)
    assert load_student().features.tolist() == [[1, 17], [0, 18]]


def test_a_wrong_or_missing_download_names_the_remedy_and_is_not_kept(publish, tmp_path):
    served = publish("salary", SALARY + b"extra", SALARY)
    with pytest.raises(OSError, match=r"does not match the known hash.*data_dir"):
        load_salary()
    served.unlink()
    with pytest.raises(OSError, match=r"404.*data_dir"):
        load_salary()
    assert not list((tmp_path / "cache").iterdir())


def test_default_takes_openml_columns_by_position(publish, monkeypatch):
    frame = pd.DataFrame(np.arange(46).reshape(2, 23), columns=[f"x{k}" for k in range(1, 24)])
    frame = frame.assign(x2=[1, 2], y=pd.Categorical(["0", "1"]))
    monkeypatch.setattr(_sources, "fetch_openml", lambda **_: SimpleNamespace(frame=frame))
    data = load_default()
    assert data.labels.ravel().tolist() == data.protected_attributes.ravel().tolist() == [1, 0]


def test_mistakes_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"salary\.dat is not in"):
        load_salary(data_dir=tmp_path)
    with pytest.raises(ValueError, match=r"'D9'.*'D1'"):
        load_experiment("D9")
