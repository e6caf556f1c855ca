"""The small part of QGIS's style language that stgeo's layers need, written without QGIS."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple


class Symbol(NamedTuple):
    kind: str  # fill, line or marker
    layers: tuple[str, ...]


class Entry(NamedTuple):
    """A line of the legend. `match` is a category's value, or a rule's expression."""

    match: str
    label: str
    symbol: Symbol


def fill(colour: str, opacity: float, pattern: str = "solid") -> str:
    return _symbol_layer(
        "SimpleFill", color=_rgba(colour, opacity), style=pattern, outline_style="no"
    )


def stroke(colour: str, width: float, dashes: str = "solid", level: int = 1) -> str:
    """A line, `width` millimetres wide, drawn over all that has a lower level."""
    return _symbol_layer(
        "SimpleLine",
        level=level,
        line_color=_rgba(colour),
        line_width=width,
        line_style=dashes,
        joinstyle="round",
        capstyle="flat",
    )


def arrowhead(colour: str, size: float, edge: str | None = None) -> str:
    head = _symbol_layer(
        "SimpleMarker",
        name="filled_arrowhead",
        color=_rgba(colour),
        outline_color=_rgba(edge or colour),
        size=size,
    )
    marker = _symbol("@head", Symbol("marker", (head,)))
    return _symbol_layer("MarkerLine", marker, level=2, placements="LastVertex", rotate=1)


def single(symbol: Symbol) -> str:
    return _tag("renderer-v2", _symbols([symbol]), type="singleSymbol")


def categorised(field: str, entries: Sequence[Entry]) -> str:
    categories = [
        _tag("category", value=entry.match, label=entry.label, symbol=number, render="true")
        for number, entry in enumerate(entries)
    ]
    return _tag(
        "renderer-v2",
        _tag("categories", *categories),
        _symbols([entry.symbol for entry in entries]),
        type="categorizedSymbol",
        attr=field,
        symbollevels=1,
    )


def ruled(entries: Sequence[Entry]) -> str:
    rules = [
        _tag("rule", filter=entry.match, label=entry.label, symbol=number, key=f"rule{number}")
        for number, entry in enumerate(entries)
    ]
    return _tag(
        "renderer-v2",
        _tag("rules", *rules, key="root"),
        _symbols([entry.symbol for entry in entries]),
        type="RuleRenderer",
    )


def document(renderer: str, *, animated: bool) -> str:
    # Expressions (mode 4), since QGIS compares a GeoPackage's time fields as text, and then
    # draws each row in one frame too many.
    temporal = _tag(
        "temporal",
        enabled=int(animated),
        mode=4,
        limitMode=0,
        startExpression="to_datetime(t_start)",
        endExpression="to_datetime(t_end)",
    )
    root = _tag("qgis", temporal, renderer, version="3.40.0", styleCategories="Symbology|Temporal")
    return f"<!DOCTYPE qgis>\n{root}\n"


def _symbols(symbols: Sequence[Symbol]) -> str:
    return _tag("symbols", *(_symbol(str(number), each) for number, each in enumerate(symbols)))


def _symbol(name: str, symbol: Symbol) -> str:
    return _tag("symbol", *symbol.layers, name=name, type=symbol.kind, alpha=1, clip_to_extent=1)


def _symbol_layer(kind: str, *children: str, level: int = 0, **properties: object) -> str:
    options = [_tag("Option", name=k, value=v, type="QString") for k, v in properties.items()]
    attributes = {"class": kind, "pass": level, "enabled": 1}
    return _tag("layer", _tag("Option", *options, type="Map"), *children, **attributes)


def _rgba(colour: str, opacity: float = 1.0) -> str:
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), round(255 * opacity)]))


def _tag(tag: str, /, *children: str, **attributes: object) -> str:
    opening = tag + "".join(f' {key}="{escape(str(value))}"' for key, value in attributes.items())
    return "\n".join([f"<{opening}>", *children, f"</{tag}>"]) if children else f"<{opening}/>"
