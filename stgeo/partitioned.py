"""The pipeline on input too large for one machine: the same code, a share of the objects a task."""

import shutil
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from .analysis import analyse
from .errors import StgeoError
from .events.thresholds import Thresholds
from .geometry.projection import Ground, ground_of
from .io.ledger import Ledger, NothingLeft, listed
from .io.read.discovery import File, find_files, paths_of
from .io.read.shuffle import Agreement, deal
from .io.write.atomic import staging
from .io.write.destinations import Dataset
from .keywords import DetectKeywords, declares_options
from .layers import DEFAULT_LAYERS, layer_names
from .measure.uncertainty import accuracy_field
from .notices import Notice, combined
from .options import Options
from .record import plain_options
from .result import Result
from .runner import Progress, Runner
from .summary import Summary, overall

# Bytes of input for one task, which then needs about ten times as much memory.
TASK_BYTES = 32 * 2**20


@declares_options
def detect_partitioned(
    source: Any,
    output: str | PathLike[str],
    *,
    executor: Executor | None = None,
    thresholds: Thresholds | Mapping[str, Any] | str | PathLike[str] | None = None,
    layers: str | Iterable[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Unpack[DetectKeywords],
) -> tuple[Summary, list[Path]]:
    """`detect` from GeoParquet partitions with ids to a folder of GeoParquet parts for each layer.

    The executor's workers read, measure and write, so they must see both paths as the caller
    does. No geometry comes back. There is no tracking, and no lineage between objects.
    """
    settings, limits = Options.from_keywords(options), Thresholds.of(thresholds)
    if settings.track.track or settings.read.id is False or settings.measure.anchor:
        raise StgeoError("A run by partitions needs ids, and has no tracking and no anchor.")
    names = layer_names(layers or DEFAULT_LAYERS)
    dataset = Dataset(Path(output).expanduser().absolute(), overwrite, names)
    runner, accuracy = Runner(None, executor, progress), accuracy_field(settings.measure.accuracy)
    ledger = Ledger(listed(paths_of(source), most=2), settings.read.skip_unreadable)

    record = {"options": plain_options(settings), "thresholds": limits.to_mapping()}
    dataset.check()
    with staging(dataset.path) as folder:
        dataset.begin(folder, record)
        (scratch := folder / "scratch").mkdir()
        files = _partitions(source, scratch, ledger)
        hands = max(len(files), ceil(sum(file.path.stat().st_size for file in files) / TASK_BYTES))
        dealt = [scratch / f"dealt-{number}.arrow" for number in range(len(files))]
        tasks = [
            (file, f"{file.name}:" * (len(files) > 1), into, hands, settings.read, accuracy)
            for file, into in zip(files, dealt, strict=True)
        ]
        glimpses = runner.map(deal, tasks, "Reading")
        agreement = Agreement.among(glimpses, settings.read, ledger)
        ground = ground_of(agreement.extent(glimpses), settings.measure.measure_crs)

        job = _Job(agreement, ground, settings, limits, dealt, dataset, folder)
        played = runner.map(job.play, [(hand,) for hand in range(hands)], "Measuring")
        notices = [*ledger.notices, *(n for each in glimpses for n in each.notices)]
        notices = combined(notices + [n for _, each in played for n in each])
        parts = [summary for summary, _ in played if summary]
        if not parts:
            why = "; ".join(map(str, notices)) or "Widen since and until"
            raise StgeoError(f"{ledger.input}: no outline is left. {why}.")
        shutil.rmtree(scratch)
    dataset.publish(folder)
    return overall(parts, notices), dataset.files


def _partitions(source: Any, scratch: Path, ledger: Ledger) -> list[File]:
    files = find_files(paths_of(source), scratch, ledger)
    if others := [file.name for file in files if not file.suffix.endswith("parquet")]:
        raise ledger.refusal(f"{listed(others)} is no GeoParquet", (), "Save it as that.")
    return [File(file.path.absolute(), file.name, file.asked) for file in files]


@dataclass(frozen=True)
class _Job:
    agreement: Agreement
    ground: Ground
    options: Options
    thresholds: Thresholds
    dealt: list[Path]
    dataset: Dataset
    folder: Path

    def play(self, hand: int) -> tuple[Summary | None, list[Notice]]:
        """Read, measure and write the objects of one hand."""
        ledger = Ledger(self.agreement.choices["input"], self.options.read.skip_unreadable)
        accuracy, runner = accuracy_field(self.options.measure.accuracy), Runner(workers=1)
        try:
            reading = self.agreement.read_hand(self.dealt, hand, accuracy, ledger)
        except NothingLeft:
            return None, ledger.notices
        analysis = analyse(reading, self.ground, self.options, runner, with_lineage=False)
        result = Result(analysis, self.thresholds, runner)
        for name in self.dataset.names:
            # A row number of this part's outlines would mislead in the whole.
            layer = getattr(result, name).drop(columns=["outline"] if name == "steps" else [])
            self.dataset.stage_part(self.folder, name, hand, layer)
        return result.summary(), result.notices
