"""An output that is also an input may hold the only copy of earlier outlines."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PureWindowsPath
from typing import Any

from ...errors import StgeoError
from ...layers import layer_names
from .result_file import own_layers, saved_record


def check_history(file: Path, record: Mapping[str, Any]) -> None:
    """Refuse to replace a result that the run of this `record` was given as input.

    A run that reads only the user's own layers from the file, as the earlier one did, may.
    """
    inputs = [Path(path).expanduser() for path in record.get("paths", ())]
    if not own_layers(file) or not any(path.exists() and path.samefile(file) for path in inputs):
        return
    if file.suffix.lower() == ".gpkg":
        layer = record.get("options", {}).get("layer", "")
        wanted = layer.split(",") if isinstance(layer, str) else layer
        reads_it = any(fnmatchcase("outlines", str(each).strip().lower()) for each in wanted)
        earlier = _names(saved_record(file).get("paths", ()))
        is_rerun = len(inputs) == 1 or (earlier and earlier <= _names(record["paths"]))
        if is_rerun and not reads_it:
            return
    raise StgeoError(
        f"{file} is both an input and the output, and the result in it would be replaced, not "
        "added to. Write to another file."
    )


def check_in_place(result: str | Path, output: str | Path, layers: Iterable[str] | None) -> None:
    """Refuse to write over a saved result without the layers that it is loaded from."""
    files = [Path(each).expanduser() for each in (result, output)]
    is_same = all(map(Path.exists, files)) and files[0].samefile(files[1])
    if is_same and layers and not {"outlines", "steps"} <= set(layer_names(layers)):
        raise StgeoError(
            f"{output} would lose its outlines and steps, which are its history. Add them to the "
            "layers, or write to another file."
        )


def _names(paths: Iterable[str]) -> set[str]:
    """Without their folders, which were typed from some other place and maybe on Windows."""
    return {PureWindowsPath(path).name for path in paths}
