"""``compare``: set the repairs beside other techniques."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..._files import table_content
from ..console import Status, say, write_all
from ..models import model_named
from ..options import settings
from ..source import open_source


def run(options: Namespace) -> Status:
    model = model_named(options.model).for_encoded()
    data = open_source(options).dataset()
    # AIF360 is slow to load, so a mistake in the file is reported first.
    from ..._comparison.compare import compare

    result = compare(data, **settings(options, compare, model=model))
    say(repr(result))
    files = {}
    if options.output:
        files[options.output] = table_content(result.runs, Path(options.output))
    if options.plot:
        from ..._utils.drawing import image_of

        files[options.plot] = image_of(result.plot, Path(options.plot).suffix)
    write_all(files)
    return Status.TECHNIQUE_FAILED if result.runs["error"].notna().any() else Status.DONE
