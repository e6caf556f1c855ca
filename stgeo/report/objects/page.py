"""The page on a result: its words, and what its script draws."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...colours import EVENT_COLOURS
from ...io.write.writer import check_report
from ...notices import counted
from ...plot.selection import thinned
from ...plot.wording import period, typeset
from ..commands import commands
from ..concerns import Place, concern
from ..document import MOST_FRAMES, Page, common_data, omissions, write_page
from ..glossary import OBJECT_TERMS, TYPES, glossary
from ..words import joined
from .answers import answers
from .charts import Charts
from .findings import Findings
from .maps import maps
from .story import Teller
from .tables import event_table, object_table, step_table

if TYPE_CHECKING:
    from ...result import Result

# Together these keep a page, with its maps, to about 6 MB.
MOST_OBJECTS, MOST_OUTLINES, MOST_EVENTS, MOST_STEPS = 1500, 6000, 5000, 6000
# So few objects are named in the title.
FEW = 2
# So many stories are told. Any other's shows when it is chosen.
STORIES_SHOWN = 6


def write_report(result: "Result", path: str | PathLike[str], *, overwrite: bool = False) -> Path:
    check_report(path, overwrite)
    return write_page(page_of(result), path, overwrite)


def page_of(result: "Result") -> Page:
    found, summary = Findings(result), result.summary()
    words, teller, answered = found.words, Teller(found), answers(found)
    ids = _chosen(found.objects.index, [each.place.object for each in answered])
    every, events, steps = (
        layer[layer["object"].isin(ids)] for layer in (found.outlines, found.events, found.steps)
    )
    outlines = thinned(every, MOST_FRAMES, MOST_OUTLINES)
    listed = events.loc[events["duration"].nlargest(MOST_EVENTS).index.sort_values()]
    steps = steps.iloc[np.argsort(ids.get_indexer(steps["object"]), kind="stable")[:MOST_STEPS]]
    objects = _objects(found, teller, ids, events)
    stories = [each["story"] for each in objects[:STORIES_SHOWN]]

    is_few, is_one = summary.objects <= FEW, summary.objects == 1
    subject = joined([*map(words.name, ids)]) if is_few else counted(summary.objects, words.noun)
    lead = stories if is_one else [teller.census()]
    if summary.why_no_events:
        lead = [*lead, f"No threshold was reached: {typeset(summary.why_no_events)}."]
    sizes = {"outline": summary.outlines, "step": summary.steps, "event": len(found.events)}
    shares = {
        f"{words.noun}s, those that changed most": (len(ids), summary.objects),
        "outlines, evenly spread": (len(outlines), len(found.outlines)),
        "events, the longest": (len(listed), len(found.events)),
        f"steps, of the {words.noun}s that changed most": (len(steps), len(found.steps)),
    }

    def place_of(outline: pd.Series) -> Place:
        name, time = outline["object"], outline["time"]
        return Place(f"{words.name(name)} {words.at(time)}", name, time)

    data = common_data(words, outlines, found.events, EVENT_COLOURS) | {
        "objects": objects,
        **maps(found, every, outlines, ids),
        "charts": list(Charts(found, outlines.index, ids)),
        "tables": {
            "objects": object_table(found, ids),
            "events": event_table(teller, listed, ids),
            "steps": step_table(found, steps, ids),
        },
    }
    return Page(
        template="objects.html",
        title=f"{subject}, {period(found.outlines['time'])}",
        sizes=joined([counted(count, noun) for noun, count in sizes.items()]),
        lead=lead,
        answers=answered,
        stories=[] if is_one else stories,
        omissions=omissions(shares),
        concerns=[concern(notice, found.outlines, place_of) for notice in result.notices],
        glossary=glossary(found.events, TYPES, OBJECT_TERMS),
        summary=summary,
        commands=commands("detect", result.analysis.paths, result),
        objects=ids,
        data=data,
    )


def _chosen(ranked: pd.Index, named: list[Any]) -> pd.Index:
    """The first of the ranked ids, with room kept for those that the answers name."""
    kept = np.argsort(~ranked.isin(named), kind="stable")[:MOST_OBJECTS]
    return ranked[np.sort(kept)]


def _objects(
    found: Findings, teller: Teller, ids: pd.Index, events: pd.DataFrame
) -> list[dict[str, Any]]:
    happenings: dict[Any, list[Any]] = {}
    for event in events.itertuples():
        happenings.setdefault(event.object, []).append(event)
    return [
        {
            "name": str(life.Index),
            "story": teller.story(life, happenings.get(life.Index, [])),
            "moves": bool(life.travels),
            "change": found.words.change(round(life.share, 3) or 0)
            if np.isfinite(life.share)
            else "",
        }
        for life in found.objects.loc[ids].itertuples()
    ]
