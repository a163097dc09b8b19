"""One episode, and the table of them all."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble._store import CONTACT, Array, Store
from tumble.rig import Rig, missing


class EpisodeTable(Mapping[str, Array]):
    """Columns with a row for each episode, each read when it is asked for.

    It has all of the file's `episodes/`, such as `status` and `drawn/<key>`; `rig`; and of each
    episode's clip the `path`, `sha256`, each label by its name, and any other as `clips/<name>`.
    Several datasets also have `dataset_index`. Where one lacks a column, its rows are "" or NaN.
    """

    def __init__(self, store: Store, episodes: Array) -> None:
        self._store, self._episodes = store, episodes
        stored = [name for block in store.kinds(episodes) for name in store.columns(block)]
        own = ["rig", "dataset_index"] if len(store.paths) > 1 else ["rig"]
        self._names = list(dict.fromkeys([*own, *stored])) if stored else []

    def __getitem__(self, name: str) -> Array:
        if name not in self._names:
            raise missing("column", name, self._names)
        return self._store.column(self._episodes, name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<EpisodeTable of {len(self._episodes):,} rows: {', '.join(self._names)}>"


class Episode(Mapping[str, Any]):
    """Its keys are the stored fields, each an array over its frames, read when it is asked for.

    It also gives its own value of any column of the episode table, as in `episode["mass"]`.
    """

    def __init__(self, store: Store, index: int) -> None:
        self._store = store
        self.index = index
        """Its number among all that were opened."""
        self._block, self._row = store.row(index)
        self._fields = store.names(self._block, "frames")

    @property
    def origin(self) -> tuple[Path, int]:
        """Its dataset's path, and its number there, as `tumble export --episode` takes it."""
        dataset, index = self._store.origin(self.index)
        return Path(self._store.paths[dataset]), index

    @property
    def length(self) -> int:
        """In frames."""
        return self._store.length(self.index)

    @property
    def rig(self) -> Rig:
        return self._store.rig(self._block)

    @property
    def events(self) -> dict[str, Array]:
        """The columns of its rows of `events/`."""
        return self._store.rows_of(self.index, "events")

    @property
    def scene(self) -> dict[str, Array]:
        """The columns of its rows of `scene/`, which are its fixed shapes in the world."""
        return self._store.scene(self.index)

    @property
    def plates(self) -> list[dict[str, Array]]:
        """What each force plate of its source measured, in the episode's world.

        Each has `time` on the episode's clock, where frame `i` ends at `(i + 1) / fps`, and
        `force`, `cop` and `torque`. The list is empty if the source has no plates.
        """
        rows = self._store.plates(self.index)
        to_world = self["to_world"]
        axes = to_world[:3, :3] / np.linalg.norm(to_world[:3, 0])
        start = self["clip_time"] - 1 / self._store.fps(self._block)
        return [
            {
                "time": rows["time"][own] - start,
                "force": rows["force"][own] @ axes.T,
                "cop": rows["cop"][own] @ to_world[:3, :3].T + to_world[:3, 3],
                "torque": rows["torque"][own] @ axes.T,
            }
            for own in (rows["plate"] == p for p in range(rows["plate"].max(initial=-1) + 1))
        ]

    def frames(self, field: str, start: int, count: int) -> NDArray[np.float32]:
        """Reads only these frames of a field."""
        if field not in self._fields and field != CONTACT:
            cure = f"it stores {', '.join(self._fields)}; run with fields='+{field}' for others"
            raise missing("field or column", field, (), cure)
        if not 0 <= start <= start + count <= self.length:
            raise IndexError(f"it has {self.length} frames, and not {count} from {start} on")
        return self._store.frames(self.index, field, start, count)

    def __getitem__(self, name: str) -> Any:
        if name not in self._fields and name in (table := self._table()):
            return table[name][0]
        return self.frames(name, 0, self.length)

    def _table(self) -> EpisodeTable:
        return EpisodeTable(self._store, np.array([self.index]))

    def __contains__(self, name: object) -> bool:
        return name in self._fields

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"<Episode {self.index} of {self.length} frames: {', '.join(self._fields)}>"
