import json
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import numpy as np
import pytest

from stgeo.serve.app import create_app

WEDGE = np.array([-30 - 20j, 60 - 20j, 10 + 10j, -30 + 25j])


class Served:
    """A client of a server that is running on loopback."""

    def __init__(self, port):
        self.port = port

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=120))

    def ask(self, method, path, body=None, **headers):
        """The status, and the answer as JSON or text. A list or dict is sent as JSON."""
        with self.connect() as connection:
            body = json.dumps(body) if isinstance(body, list | dict) else body
            connection.request(method, path, body, {"Content-Type": "application/json", **headers})
            response = connection.getresponse()
            parse = json.loads if "json" in response.getheader("Content-Type") else bytes.decode
            return response.status, parse(response.read())


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def started(*flags):
        command = [sys.executable, "-m", "stgeo", "serve", "--port", "0", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                url = re.match(r"Serving http://127\.0\.0\.1:(\d+)/stfx", process.stdout.readline())
                yield Served(int(url[1]))
            finally:
                process.terminate()

    return started


@pytest.fixture(scope="module")
def client():
    """The application alone, with no socket."""
    return create_app().test_client()


@pytest.fixture(scope="session")
def dataset():
    def posed(places, headings=0, scales=1, **metadata):
        """A wedge that is scaled and turned about the origin, and then put at each place."""
        linear = np.reshape(scales * np.exp(1j * np.radians(headings)), (-1, 1))
        rings = WEDGE * linear + np.reshape(places, (-1, 1))
        return {
            "dataset": np.stack([rings.real, rings.imag], axis=-1).tolist(),
            "metadata": {"startTime": 0, "timePeriod": 1} | metadata,
        }

    return posed
