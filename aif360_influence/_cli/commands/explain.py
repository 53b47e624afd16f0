"""``explain``: the training rows behind a saved model's decision on one line of its file."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..._estimators.explain import explain
from ..._measures.text import as_text
from ..._utils.checks import listing
from ..console import Status, progress, say, write_all
from ..models import explaining_failures, in_classes_of, load_fitted, rows_for_fitted
from ..options import settings
from ..source import open_source


def run(options: Namespace) -> Status:
    source, model = open_source(options), load_fitted(options.fitted)
    rows = rows_for_fitted(source, model, blind=options.blind)
    lines = rows.features.index
    if options.line not in lines:
        raise ValueError(
            f"Line {options.line} of {options.file!r} holds no one. Its rows are on lines "
            f"{lines[0]} to {lines[-1]}."
        )
    with explaining_failures(options.fitted, rows.features):
        rows = in_classes_of(model, rows, source, options.fitted_favorable)
        # A line without a label is an applicant, whom the model did not train on.
        X, known = rows.features.rename_axis("line"), rows.labels.notna()
        weights = next((rows.columns[name][known] for name in source.roles["weights"]), None)
        groups = {
            name: X.get(name, rows.columns[name])[known] for name in source.roles["protected"]
        }
        given = {"sensitive_features": groups or None, "sample_weight": weights}
        arguments = settings(options, explain, favorable=rows.favorable or None, **given)
        found = explain(model, X[known], rows.labels[known], X.loc[[options.line]], **arguments)
        say(repr(found))
        if options.overturn:
            progress(options, "Training again, to find rows that turn the decision")
            turning = found.overturn()
            if turning is None:
                say("\nLeaving out a tenth of the rows, or fewer, did not turn the decision.")
            else:
                told = (
                    f"Trained without these {len(turning)} line(s), the model decides otherwise: "
                    f"{listing(turning.index, len(turning))}. Those that push most:"
                )
                say("\n" + as_text(told, turning.drop(columns="position").head()))
    if options.plot:
        from ..._utils.drawing import image_of

        write_all({options.plot: image_of(found.plot, Path(options.plot).suffix)})
    return Status.DONE
