"""CSV with WKT, as spreadsheets save it: titles above the header, blank rows, NA for nothing."""

import re

import numpy as np
import pandas as pd

from ...errors import StgeoError

WKT = (
    r"(?i)(?:SRID=(\d+);)?\s*"
    r"\b(?:MULTI|GEOMETRYC|CURVE|COMPOUND|POLYGON|LINESTRING|POINT)\w*[\sZM]*\((?=[\s(]*[-+.\dCL])"
)
_NOTHING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")


def header_offset(opening: bytes) -> int:
    """Where the header starts: of the lines above the first geometry, it has the most cells.

    >>> header_offset(b'Ice survey;;\\n\\nid;date;WKT\\n1;2024;POINT (0 0)')
    14
    """
    first = re.search(WKT.encode(), opening)
    above = opening[: first.start()].splitlines(keepends=True) if first else []
    # The first geometry's own line ends in its separator, unless the geometry comes first.
    own = above.pop() if above and not above[-1].endswith((b"\n", b"\r")) else b""
    separator = re.escape(own.rstrip(b'" ')[-1:]) or rb"[,;\t|]"
    split = (re.split(separator, re.sub(rb'"[^"]+"', b"quoted", line)) for line in above)
    cells = [sum(bool(cell.strip()) for cell in line) for line in split]
    return sum(map(len, above[: np.argmax(cells)])) if cells else 0


def split_wkt(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series, str | None]:
    """The fields, the WKT and any CRS that it names, without the blank rows."""
    cells = cells.rename(columns=str.strip)
    cells = cells.loc[:, ~cells.columns.duplicated()]
    cells = cells.mask(cells.isin(_NOTHING)).dropna(how="all")
    first = {name: " ".join(map(str, cells[name].dropna().head(20))) for name in cells}
    holding = [name for name in first if re.search(WKT, first[name])]
    for best in ("(?i)poly", "(?i)^wkt$"):
        holding = [n for n in holding if re.search(best, n) or re.search(best, first[n])] or holding
    if len(holding) != 1:
        raise StgeoError(
            f"it needs one column of WKT, such as POLYGON ((...)), and has {len(holding)}. "
            "Give it a header, and put the WKT in quotes"
        )
    srid = re.findall(WKT, first[holding[0]])[0]
    srids = cells[holding[0]].dropna().astype(str).str.extract(r"(?i)^SRID=(\d+);")[0].dropna()
    if srids.nunique() > 1:
        raise StgeoError(f"its rows are in several CRSs (SRID {', '.join(srids.unique())})")
    wkt = cells[holding[0]].fillna("").astype(str).str.replace(r"(?i)^SRID=\d+;", "", regex=True)
    return cells.drop(columns=holding), wkt, f"EPSG:{srid}" if srid else None
