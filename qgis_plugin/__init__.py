"""stgeo in QGIS. tools/build_plugin.py puts the library beside these files, as `.stgeo`."""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import stgeo as stgeo

# QGIS forgets only the modules that came by an import statement. Those that the library loads on
# first use would outlive a reload or an upgrade, and mix old code with new.
for _leftover in [name for name in sys.modules if name.startswith(f"{__name__}.")]:
    del sys.modules[_leftover]


def classFactory(iface: Any) -> Any:
    from .plugin import Plugin

    return Plugin(iface)
