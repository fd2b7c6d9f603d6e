"""GWOSC and Zenodo as a server on loopback, which can be told to misbehave."""

import hashlib
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from gwaudit.analysis.fetch.records import Services


class Portal(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.versions, self.replies, self.files, self.requests = [], {}, {}, []
        # For each path, what to do in place of the next replies: a (status, headers) pair, or bytes to stop after.
        self.mishaps = {}
        self.honours_range = True

    @property
    def services(self):
        return Services(gwosc=self.url, zenodo=self.url)

    def add_event(self, name, catalog, version, runs=(), **fields):
        self.versions.append({"name": name, "shortName": f"{name}-v{version}", "catalog": catalog, "version": version})
        event = {"commonName": name, "GPS": 1126259462.4, "parameters": dict(enumerate(runs))} | fields
        self.replies[f"/eventapi/json/{catalog}/{name}/v{version}/"] = {"events": {f"{name}-v{version}": event}}

    def add_record(self, record, files):
        listed = [
            {"key": name, "size": len(content), "checksum": f"md5:{hashlib.md5(content).hexdigest()}"}
            for name, content in files.items()
        ]
        self.replies[f"/api/records/{record}"] = {"files": listed}
        self.files |= {f"/records/{record}/files/{name}": content for name, content in files.items()}

    def ranges(self, path):
        return [headers.get("Range") for asked, headers in self.requests if asked == path]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        portal, address = self.server, urlsplit(self.path)
        path = unquote(address.path)
        portal.requests.append((path, self.headers))
        mishap = portal.mishaps[path].pop(0) if portal.mishaps.get(path) else None
        if isinstance(mishap, tuple):
            self.answer(*mishap, b"")
        elif path == "/api/v2/event-versions":
            self.answer(200, {}, json.dumps(self.page(parse_qs(address.query))).encode())
        elif path in portal.replies:
            self.answer(200, {}, json.dumps(portal.replies[path]).encode())
        elif path in portal.files:
            self.send_file(portal.files[path], mishap)
        else:
            self.answer(404, {}, b"")

    def page(self, query):
        name, number = query["name-contains"][0], int(query.get("page", [1])[0])
        found = [version for version in self.server.versions if name in version["name"]]
        following = f"{self.server.url}/api/v2/event-versions?name-contains={name}&page={number + 1}"
        results = found[number - 1 : number]
        return {"num_pages": len(found), "next": following if number < len(found) else None, "results": results}

    def send_file(self, content, stop):
        tag = f'"{hashlib.md5(content).hexdigest()}"'
        if self.headers["Range"] and self.server.honours_range and self.headers["If-Range"] in (None, tag):
            start = int(self.headers["Range"][6:-1])
            span = f"bytes {start}-{len(content) - 1}/{len(content)}"
            self.answer(206 if start < len(content) else 416, {"Content-Range": span}, content[start:], stop)
        else:
            self.answer(200, {"ETag": tag}, content, stop)

    def answer(self, status, headers, body, stop=None):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:stop])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def portal(monkeypatch):
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "*")
    with Portal() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that would have been slept."""
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept
