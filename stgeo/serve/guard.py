"""Keeps other sites' pages, which a browser on this computer may show, away from the server."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, Response, request
from werkzeug.exceptions import BadRequest, Forbidden


def guard(app: Flask, local: bool) -> None:
    @app.before_request
    def check_sender() -> None:
        # A site can make its own name resolve to 127.0.0.1, but its requests still bear that name.
        if local and not is_loopback(f"//{request.host}"):
            raise BadRequest("The Host header must be localhost or a loopback address.")
        # A page may post a form anywhere without asking first.
        if request.origin is not None and not _is_trusted(request.origin):
            raise Forbidden("Only pages that are served from localhost may use this server.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.vary.add("Origin")
        if request.origin is not None and _is_trusted(request.origin):
            response.headers["Access-Control-Allow-Origin"] = request.origin
            response.headers["Access-Control-Allow-Methods"] = "GET, POST, DELETE"
            response.headers["Access-Control-Allow-Headers"] = "Content-Type"
        return response


def is_loopback(url: str) -> bool:
    """Whether a URL names this computer, whatever any name server says.

    >>> [is_loopback(url) for url in ("http://LocalHost:80", "//[::1]", "//localhost.example")]
    [True, True, False]
    """
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _is_trusted(origin: str) -> bool:
    return is_loopback(origin) or origin.partition("://")[2] == request.host
