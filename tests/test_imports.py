"""Imports run one way: each package or module imports only from the floors below its own."""

import ast
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
FLOORS = [
    "errors colours methods kinds arrays lazy templates timestamps",
    "notices units layers options runner",
    "memo keywords geometry",
    "registration io detections",
    "lineage measure",
    "tracking events",
    "transects analysis highlights",
    "record summary updates interpolation",
    "plot rates_summary",
    "report",
    "rates_result",
    "result",
    "pipeline partitioned rates_pipeline in_place",
    "evaluation serve",
    "training",
    "frontend",
    "cli",
    "__main__",
]
FLOOR_OF = {name: floor for floor, names in enumerate(FLOORS) for name in names.split()}


def imported(node, package):
    """The modules that a piece of code imports when it runs, late imports included."""
    if isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imported(child, package)


def test_imports_lead_only_downwards():
    upward = set()
    for file in ROOT.glob("stgeo/**/*.py"):
        parts = file.relative_to(ROOT).with_suffix("").parts
        if parts[1] == "__init__":
            continue
        for module in imported(ast.parse(file.read_text("utf-8")), ".".join(parts[:-1])):
            top, other, *_ = module.split(".")
            is_other = top == "stgeo" and other not in (parts[1], "__version__", "StgeoError")
            if is_other and FLOOR_OF[other] >= FLOOR_OF[parts[1]]:
                upward.add(f"{'.'.join(parts)} imports {module}")
    assert not upward
