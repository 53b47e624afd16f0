"""Run those parts of a comparison that its folder does not hold yet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import pandas as pd

from .._format_1 import model_hash
from .entrant import Entrant
from .fingerprint import model_fingerprint
from .measures import COLUMNS
from .plan import Plan
from .store import Store, digest


def claim(store: Store, plan: Plan) -> None:
    """Tie the folder to the plan, or refuse if its results come from another."""
    template, groups = plan.options["model"], plan.groups
    settings = plan.options | {
        "kind": "compare",
        "data": digest(plan.data),
        "groups": {
            "unprivileged": groups.unprivileged,
            "privileged": groups.privileged,
            "attributes": groups.attributes,
            "given": groups.given,
        },
        "seed": plan.seed,
        "test_size": plan.test_size,
        "blind": plan.blind,
        "target": plan.target,
    }
    released = store.settings().get("format") == 1
    if released:
        store.claim({"blind": False, "target": None})
    identity = model_hash(template) if released else model_fingerprint(template)
    store.claim(settings | {"model": f"{type(template).__name__} {identity[:12]}"})


def run_missing(
    entrants: list[Entrant],
    splits: int,
    plan: Plan,
    store: Store,
    n_jobs: int | None,
    verbose: bool,
) -> pd.DataFrame:
    """A row for each technique and split. Only those that the store lacks are run."""
    with _versions(entrants, store) as versions:
        wanted = {
            f"{each.name}/{number}{versions.get(each.name, '')}": (each, number)
            for each in entrants
            for number in range(splits)
        }
        done = {record["key"]: record for record in store.records()}
        # Techniques that share a selection go together.
        batches: dict[tuple[int, str], dict[str, Entrant]] = defaultdict(dict)
        for key, (each, number) in wanted.items():
            if key not in done:
                batches[number, each.method or key][key] = each
        in_order = sorted(batches, key=lambda batch: batch[0])
        tasks = [partial(plan.run, batches[batch], batch[0]) for batch in in_order]
        done |= {record["key"]: record for record in store.run(tasks, n_jobs, verbose)}
    rows = [
        {"technique": each.name, "split": number, "needs_group": plan.needs_group(each, done[key])}
        | done[key]
        for key, (each, number) in wanted.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


@contextmanager
def _versions(entrants: list[Entrant], store: Store) -> Iterator[dict[str, str]]:
    """The version under which each technique's results are stored.

    One that keeps a log or a cache changes by running. It is still the same technique, so the
    folder learns what it has become.
    """
    stored = entrants if store.folder else []
    aliases, before = store.aliases(), {each.name: each.version() for each in stored}
    versions = {name: aliases.get(version, version) for name, version in before.items()}
    try:
        yield versions
    finally:
        for each in stored:
            # It may now hold something that cannot be pickled, which the next call will report.
            with suppress(ValueError):
                if (after := each.version()) != before[each.name]:
                    store.add_aliases({after: versions[each.name]})
