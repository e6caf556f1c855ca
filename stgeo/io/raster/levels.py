"""Outlines at several levels of one field, each of which is a class."""

from dataclasses import replace

import pandas as pd

from ...core.notices import Notice, combined
from ...core.runner import Runner
from ..provenance import Provenance
from .inside import Inside
from .raster import LEVEL
from .scenes import Scenes
from .series import Blank, Traced, trace_scenes


def levels_in(inside: object) -> dict[float, str]:
    """Each level that `inside` lists, from the outermost in, with its own condition.

    Bounds that point the same way are levels. Any others are one condition, and give none.

    >>> levels_in([">30", ">= 10"]), levels_in(">0,<5")
    ({10.0: '>=10.0', 30.0: '>30.0'}, {})
    """
    bounds = () if inside is None else Inside.of(inside).bounds
    if len({level for _, level in bounds}) < 2 or len({sign[0] for sign, _ in bounds}) > 1:
        return {}
    outermost_first = sorted(bounds, key=lambda bound: bound[1], reverse="<" in bounds[0][0])
    return {level: f"{sign}{level!r}" for sign, level in outermost_first}


def trace_levels(
    scenes: Scenes, track: bool | None, runner: Runner, earlier: Provenance | None = None
) -> Traced:
    """`trace_scenes`, once for each level if there are several. The table then has `level`."""
    options, log = scenes.options, scenes.log
    if not (levels := levels_in(options.inside)):
        return trace_scenes(scenes, track, runner, earlier=earlier)
    tables: list[pd.DataFrame] = []
    for number, (level, inside) in enumerate(levels.items(), 1):
        known = len(log.notices)
        try:
            own = replace(scenes, options=replace(options, inside=inside))
            table, views = trace_scenes(own, track, runner, earlier=earlier)
        except Blank:
            if not tables:
                raise
            log.note("empty_level", f"No outline reaches the level {level:g}")
            break
        finally:
            # What no data means is decided at the outermost level, and holds for the others.
            earlier = log.provenance
        mark = f"@{level:.12g}"
        log.notices[known:] = [_marked(notice, level, mark) for notice in log.notices[known:]]
        objects = number if options.id is False and not track else None
        tables.append(table.assign(object=objects, source=table["source"] + mark, level=level))
    log.notices[:] = combined(log.notices)
    log.note_id(None)
    if objects is None:
        log.choices["id"], log.provenance.is_one_object = "by tracking", False
    log.choices["inside"] = ", ".join(each.removesuffix(".0") for each in levels.values())
    log.choices["by"] = log.provenance.class_field = LEVEL
    return Traced(pd.concat(tables, ignore_index=True), views)


def _marked(notice: Notice, level: float, mark: str) -> Notice:
    """The notice with its features' new sources, or else with its level in words."""
    if not notice.features:
        return Notice(notice.kind, f"{notice.message} (level {level:g})")
    return Notice.restore(notice.record() | {"features": [each + mark for each in notice.features]})
