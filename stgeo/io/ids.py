"""Which object each row belongs to."""

import re
import unicodedata

import numpy as np
import pandas as pd

from ..errors import StgeoError
from .fields import id_rank
from .ledger import Ledger, listed
from .spellings import spelt

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
# By rank of the field's name: the least share of rows that it must follow through time, and the
# least share that it must keep apart from the other rows of their time.
_LEAST_SHARES = {3: (0.0, 0.0), 2: (1 / 3, 0.5), 1: (0.5, 0.9)}


def read_ids(values: pd.Series, ledger: Ledger) -> pd.Series:
    """Whole numbers if all ids are, else text; null where blank. Case and outer spaces do not count.

    >>> read_ids(pd.Series(["007", " Ice", "ICE", "Ice", ""]), Ledger()).fillna("-").tolist()
    ['007', 'Ice', 'Ice', 'Ice', '-']
    """
    codes, distinct = _factorized(values)
    if values.dtype.kind in "iu" and np.abs(distinct.astype(float)).max(initial=0) < 2**62:
        return values.astype("Int64")
    texts = pd.Series(
        [unicodedata.normalize("NFC", spelt(value)) for value in distinct], dtype=object
    )
    keys = texts.map(str.casefold)
    uses = np.bincount(codes[codes >= 0], minlength=len(texts))
    commonest = np.argsort(-uses, kind="stable")
    names = texts.iloc[commonest].groupby(keys).transform("first").sort_index()
    merged = (keys.duplicated(keep=False) & (keys != "")).to_numpy()
    if (
        values.dtype.kind != "f"
        and (
            respelt := merged
            & np.array(
                [
                    isinstance(raw, str) and raw != name
                    for raw, name in zip(distinct, names, strict=True)
                ],
                dtype=bool,
            )
        ).any()
    ):
        pairs = [
            f"{raw!r} as {name!r}"
            for raw, name in zip(distinct[respelt], names[respelt], strict=True)
        ]
        message = f"Ids that differ only by case or spaces are one object: read {listed(pairs)}"
        ledger.note_rows("ids_merged", message, values.index[np.append(respelt, False)[codes]])
    whole = all(_INTEGER.fullmatch(name) for name in names if name)
    ids = [(int(name) if whole else name) if name else None for name in names]
    ids = pd.array([*ids, None], dtype="Int64" if whole else object)[codes]
    return pd.Series(ids, values.index, dtype=ids.dtype, name=values.name)


def choose_id(
    fields: pd.DataFrame, times: pd.Series, origin: np.ndarray, ledger: Ledger
) -> str | None:
    """The one field that follows objects through time, if there is one."""
    moments = pd.factorize(times)[0]
    crowded = len(moments) > moments.max() + 1
    ranks = {name: id_rank(fields[name]) for name in fields}
    groupings: dict[str, np.ndarray] = {}
    for name in sorted(fields, key=lambda name: -ranks[name]):
        # Text under any name may be an id, but only where nothing better tells outlines apart.
        if ranks[name] == 0 or (
            ranks[name] == 1 and (not crowded or any(ranks[n] > 1 for n in groupings))
        ):
            break
        ids = read_ids(fields[name], Ledger())
        codes = pd.factorize(ids)[0]
        if _follows_objects(ids, codes, moments, origin, ranks[name], ledger):
            groupings[name] = codes
    groupings = {name: codes for name, codes in groupings.items() if codes.max() > 0} or groupings
    distinct: dict[bytes, str] = {}
    for name in sorted(groupings, key=lambda name: (-ranks[name], "name" not in name.casefold())):
        distinct.setdefault(groupings[name].tobytes(), name)
    if len(distinct) > 1:
        counts = [f"{name} ({groupings[name].max() + 1:,} objects)" for name in distinct.values()]
        fault = f"several fields could be the id, with different results: {', '.join(counts)}"
        raise ledger.refusal(fault, (), "Choose one with --id, or link by shape with --track.")
    return next(iter(distinct.values()), None)


def _follows_objects(
    ids: pd.Series,
    codes: np.ndarray,
    moments: np.ndarray,
    origin: np.ndarray,
    rank: int,
    ledger: Ledger,
) -> bool:
    known = codes >= 0
    # ArcGIS gives every new shapefile an Id of 0.
    if not known.any() or (codes.max() == 0 and spelt(ids.dropna().iloc[0]) == "0"):
        return False
    outlines = np.unique(codes[known] * (moments.max() + 1) + moments[known])
    sightings = np.bincount(outlines // (moments.max() + 1))
    followed = (sightings > 1)[codes[known]].sum() / len(codes)
    apart = len(outlines) / known.sum()
    least_followed, least_apart = _LEAST_SHARES[rank]
    if followed <= least_followed and (moments.max() > 0 or rank < 2 or ids.dtype.kind == "i"):
        return False
    if _numbers_rows(ids, origin):
        doubt = "only numbers the rows of each file"
    elif apart <= least_apart:
        doubt = "has several rows to an id and time"
    else:
        return True
    if rank > 1:
        ledger.note("id_passed_over", f"{ids.name} {doubt}, so it is the id only if --id names it")
    return False


def _numbers_rows(ids: pd.Series, origin: np.ndarray) -> bool:
    if ids.dtype.kind != "i" or ids.isna().any():
        return False
    position = np.arange(len(origin)) - np.searchsorted(origin, origin)
    start = ids.to_numpy(dtype=np.int64) - position
    return bool(position.any() and (start == start[0]).all() and start[0] in (0, 1))


def _factorized(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise StgeoError(
            f"{values.name} holds lists, which cannot be ids. Choose another."
        ) from None
    return codes, np.asarray(distinct, dtype=object)
