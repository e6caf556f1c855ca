import threading
import warnings

from stgeo.io.caught import caught_warnings


def test_threads_that_overlap_restore_the_filters():
    entered, left = threading.Event(), threading.Event()

    def come_second_and_leave_last():
        with caught_warnings():
            entered.set()
            left.wait()

    before, other = list(warnings.filters), threading.Thread(target=come_second_and_leave_last)
    with caught_warnings():
        other.start()
        entered.wait(0.1)
    left.set()
    other.join()
    assert warnings.filters == before
