"""Running the library without freezing QGIS, or crashing it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from qgis.core import QgsTask
from qgis.PyQt.QtCore import pyqtSignal

T = TypeVar("T")
Progress = Callable[[float, str], bool]

# Often enough for a smooth progress bar and a prompt cancel.
POLL_SECONDS = 0.05


def in_python_thread(work: Callable[[Progress], T], feedback: Any) -> T:
    """`work(progress)`, with its progress and cancelling relayed to a task or Processing feedback.

    pyproj 3.7 crashes on the second use of a thread that Qt made, so all that touches the library
    runs in a thread of Python's. That thread, in turn, touches nothing of Qt's.
    """
    fraction, stage, shown, going = 0.0, "", "", not feedback.isCanceled()

    def progress(done: float, name: str) -> bool:
        nonlocal fraction, stage
        fraction, stage = done, name
        return going

    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(work, progress)
        while not wait([future], POLL_SECONDS).done:
            going = not feedback.isCanceled()
            if stage != shown:
                feedback.setProgressText((shown := stage).capitalize())
            feedback.setProgress(100 * fraction)
    return future.result()


class Job(QgsTask):
    """Runs `work(self)` in the background, then emits its value or error, unless cancelled."""

    stage_changed = pyqtSignal(str)
    succeeded = pyqtSignal(object)
    failed = pyqtSignal(object)
    cancelled = pyqtSignal()  # at once, though the work stops only at its next report
    stopped = pyqtSignal()

    def __init__(self, title: str, work: Callable[["Job"], object]) -> None:
        super().__init__(title, QgsTask.Flag.CanCancel | QgsTask.Flag.Silent)
        self._work = work
        self._outcome: object = None

    def setProgressText(self, stage: str) -> None:
        self.stage_changed.emit(stage)

    def cancel(self) -> None:
        super().cancel()
        self.cancelled.emit()

    def run(self) -> bool:
        try:
            self._outcome = self._work(self)
        except Exception as error:
            self._outcome = error
            return False
        return True

    def finished(self, succeeded: bool) -> None:
        if not self.isCanceled():
            (self.succeeded if succeeded else self.failed).emit(self._outcome)
        self._outcome = None
        self.stopped.emit()
