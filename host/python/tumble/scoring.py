"""`tumble.score`."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble import _native
from tumble._request import Inputs, StrPath, make_request
from tumble.errors import TumbleWarning


def score(
    inputs: Inputs = None,
    out: StrPath | None = None,
    *,
    report: StrPath | None = None,
    job: StrPath | Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    rig: StrPath | None = None,
    any_floor: bool = False,
    threads: int | None = None,
    overwrite: bool = False,
) -> dict[str, NDArray[Any]]:
    """Rates how well a real body could do each clip, as the command does.

    `inputs` are paths or arrays, as for `run`. Returns the table's columns, with a row for each
    clip, which `pandas.DataFrame` takes. `out` also writes them as CSV, and `report` writes a page.
    A clip that cannot be read gives a TumbleWarning. Its row has NaN, or "" for text, so the rows
    line up with a batch.
    """
    request = make_request(
        inputs, job, set, output=out, rig=rig, threads=threads, overwrite=overwrite
    )
    said: list[str] = []
    rows = _native.score(request, os.fsencode(report or ""), any_floor, said)
    for text in said:
        warnings.warn(text, TumbleWarning, stacklevel=2)
    columns = {}
    for name, example in max(rows, key=len).items():
        blank, kind = ("", object) if isinstance(example, str) else (np.nan, None)
        columns[name] = np.array([row.get(name, blank) for row in rows], kind)
    return columns
