"""Python's arguments as the command's words, so that one parser serves both."""

import json
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from tumble.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = StrPath | Iterable[StrPath] | None


def to_toml(value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Real):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", r"\u007f")
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{to_toml(k)} = {to_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_toml, value)) + "]"
    raise TypeError(f"{value!r} cannot be a setting; give a number, text, a list or a dict")


def _as_typed(value: object) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else to_toml(value)


def run_words(
    inputs: Inputs,
    job: StrPath | Mapping[str, Any] | None,
    settings: Mapping[str, Any] | None,
    **flags: object,
) -> list[bytes]:
    """A flag that is None is left out, and one that is a bool takes no value."""
    if not isinstance(settings, Mapping | None):
        raise TypeError('set must be a dict, as in set={"character.friction": 0.5}')
    layers = [job, settings] if isinstance(job, Mapping) else [settings]
    words = ["run"]
    for layer in filter(None, layers):
        words += [f"--set={key}={_as_typed(value)}" for key, value in layer.items()]
    if isinstance(fields := flags.get("fields"), Iterable) and not isinstance(fields, str):
        flags["fields"] = ",".join(fields)
    for name, value in {**flags, "job": None if isinstance(job, Mapping) else job}.items():
        flag = "--" + name.replace("_", "-")
        if value is True and name in ("overwrite", "resume", "dry_run"):
            words.append(flag)
        elif value is not None and value is not False:
            text = _as_typed(value)
            words += [f"{flag}={text}"] if text else [flag, ""]
    paths = [inputs] if isinstance(inputs, str | bytes | os.PathLike) else list(inputs or ())
    words += ["--", *map(os.fsdecode, paths)] if paths else []
    for word in words:
        if "\0" in word:
            raise InputError(f"{word!r} has a null character; remove it")
    return [os.fsencode(word) for word in words]
