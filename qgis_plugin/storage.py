"""Where the GeoPackages behind a result's layers live, so that a saved project keeps them.

They start as attachments, which QGIS saves inside a project wherever that goes. But it unpacks
those into the temporary folder, and at each close warns that they will be lost. So a project that
is saved as a file has them moved into a folder beside it.
"""

import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from qgis.core import QgsDataProvider, QgsProcessingUtils, QgsProject, QgsProviderRegistry

# The names of the folder, and of the files in it, end so.
FOLDER, FILE = "_stgeo", "_stgeo.gpkg"


def scratch_folder() -> Path:
    """For a job to write in. Only a whole file is attached, since a save may come at any time."""
    return Path(QgsProcessingUtils.generateTempFilename(FILE)).parent


def is_scratch(file: Path) -> bool:
    return file.is_relative_to(QgsProcessingUtils.tempFolder())


def attach(file: Path) -> Path:
    """A copy in the project. QGIS puts a few random letters before its name."""
    return Path(shutil.copyfile(file, QgsProject.instance().createAttachedFile(FILE)))


def belongs_to_project(file: Path) -> bool:
    """Whether stgeo keeps the file for a project, as against one that the user named."""
    return file.name.endswith(FILE) and (file.parent.name.endswith(FOLDER) or file in _attached())


def file_of(layer: Any) -> Path:
    return Path(layer.source().partition("|")[0])


def move(layer: Any, file: Path) -> None:
    """Read a layer that has no unsaved edits from another file, with its style and its filter."""
    source = "|".join([str(file), *layer.source().split("|")[1:]])
    layer.rollBack()
    layer.setDataSource(source, layer.name(), "ogr", QgsDataProvider.ProviderOptions())
    layer.reload()
    layer.triggerRepaint()


def drop_unused() -> None:
    for file in _attached().keys() - _layers_by_file().keys():
        QgsProject.instance().removeAttachedFile(_attached()[file])


def before_saving() -> None:
    """What cannot be moved beside the project stays attached, and is as safe."""
    folder = _folder()
    for file, layers in _layers_by_file().items():
        if belongs_to_project(file) and file.is_file() and file.parent != folder:
            _checkpoint(file)
            free = [layer for layer in layers if not layer.isEditable()]
            with suppress(OSError):
                if folder and free:
                    folder.mkdir(exist_ok=True)
                    copy = shutil.copyfile(file, _new_file_in(folder))
                    for layer in free:
                        move(layer, copy)
    drop_unused()
    if folder:
        _tidy(folder)


def _tidy(folder: Path) -> None:
    """Delete the files that earlier saves left, unless a project on the disk still names them."""
    if unused := {*folder.glob(f"*{FILE}")} - _layers_by_file().keys():
        with suppress(OSError, zipfile.BadZipFile):
            projects = b"".join(map(_text_of, folder.parent.glob("*.[qQ][gG][sSzZ]")))
            for file in unused:
                if file.name.encode() not in projects:
                    file.unlink()


def _folder() -> Path | None:
    """A project in a database has none."""
    project = QgsProject.instance()
    if project.projectStorage() or not project.fileName():
        return None
    file = Path(project.absoluteFilePath())
    return file.with_name(file.stem + FOLDER)


def _new_file_in(folder: Path) -> Path:
    return folder / f"{uuid4().hex[:8]}{FILE}"


def _attached() -> dict[Path, str]:
    """Each with QGIS's spelling of it."""
    names = QgsProject.instance().attachedFiles()
    return {Path(name): name for name in names if name.endswith(FILE)}


def _layers_by_file() -> dict[Path, list[Any]]:
    found: dict[Path, list[Any]] = {}
    for layer in QgsProject.instance().mapLayers().values():
        found.setdefault(file_of(layer), []).append(layer)
    return found


def _checkpoint(file: Path) -> None:
    """Saved edits lie in a journal while their layer is open, and a copy would lack them."""
    if Path(f"{file}-wal").exists():
        provider = QgsProviderRegistry.instance().providerMetadata("ogr")
        provider.createConnection(str(file), {}).executeSql("PRAGMA wal_checkpoint(FULL)")


def _text_of(project: Path) -> bytes:
    if not zipfile.is_zipfile(project):
        return project.read_bytes()
    with zipfile.ZipFile(project) as archive:
        return b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".qgs"))
