"""How far the embedded model has come, for pages, error messages and the terminal."""

import sys
from typing import Literal, NoReturn

from msgspec import Struct
from msgspec.structs import replace
from tqdm import tqdm

from verifier.core.failure import Failure

Stage = Literal["idle", "downloading", "converting", "starting", "ready", "failed"]

_LOG_STEPS = 10


class ModelStatus(Struct, frozen=True):
    stage: Stage
    name: str
    done: int = 0  # bytes
    total: int = 0
    error: str = ""
    failure: Failure | None = None  # the same, for translation
    download_bytes: int = 0  # what its first use will download, where that is known
    upgrade: "ModelStatus | None" = None  # a better model on offer

    def at(self, stage: Stage, done: int, total: int, failure: Failure | None) -> "ModelStatus":
        error = str(failure or "")
        return replace(self, stage=stage, done=done, total=total, error=error, failure=failure)

    @property
    def preparing(self) -> bool:
        return self.stage in ("downloading", "converting")

    @property
    def activity(self) -> str:
        return f"{self.stage.capitalize()} {self.name}"

    @property
    def progress(self) -> str:
        if not self.total:
            return self.activity
        size = tqdm.format_sizeof(self.total, "B")
        return f"{self.activity}: {100 * self.done // self.total}% of {size}"


class TerminalProgress:
    """A bar on a terminal; in a log, a line for each tenth."""

    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None
        self._stage: Stage = "idle"
        self._logged = -1

    def show(self, status: ModelStatus) -> None:
        if status.stage != self._stage:
            if self._bar is not None:
                self._bar.close()
            self._bar, self._stage, self._logged = None, status.stage, -1
        if not status.total:
            return
        if sys.stderr.isatty():
            if self._bar is None:
                self._bar = tqdm(
                    desc=status.activity,
                    initial=status.done,
                    total=status.total,
                    unit="B",
                    unit_scale=True,
                )
            self._bar.update(status.done - self._bar.n)
        elif (step := _LOG_STEPS * status.done // status.total) != self._logged:
            self._logged = step
            print(status.progress, file=sys.stderr, flush=True)
