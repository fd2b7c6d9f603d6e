"""From the portal's links to files, with the sizes and checksums that Zenodo publishes."""

import re
from typing import Annotated
from urllib.parse import quote, unquote, urlsplit

import msgspec

from gwaudit.analysis.fetch.download import Remote
from gwaudit.analysis.fetch.records import FetchError, Services
from gwaudit.analysis.fetch.session import Session
from gwaudit.analysis.sources.faults import listing
from gwaudit.analysis.sources.naming import extension_of

# The portal has links with and without /api, /files and /content.
_LINK = re.compile(r"(?:/api)?/records?/(?P<record>\d+)(?:/files)?(?:/(?P<name>.*?))??(?:/content)?/?")
_DOI = re.compile(r"/10\.5281/zenodo\.(?P<record>\d+)(?P<name>)/?")


class _File(msgspec.Struct):
    key: str
    size: int
    checksum: Annotated[str, msgspec.Meta(pattern="^(md5|sha1|sha256|sha512):[0-9a-fA-F]+$")]


class _Record(msgspec.Struct):
    files: list[_File]


def locate(url: str, services: Services) -> tuple[str, str] | None:
    """The record and file name that a link to Zenodo means. The name is empty for a link to a whole record."""
    address = urlsplit(url.strip())
    if address.netloc in ("zenodo.org", "www.zenodo.org", urlsplit(services.zenodo).netloc):
        match = _LINK.fullmatch(address.path.removeprefix(urlsplit(services.zenodo).path.rstrip("/")))
    else:
        match = _DOI.fullmatch(address.path) if address.netloc.endswith("doi.org") else None
    return (match["record"], unquote(match["name"] or "")) if match else None


def record_files(session: Session, record: str, names: list[str], event: str) -> dict[str, Remote]:
    """The file for each name. An empty name stands for the event's own file in the record."""
    base = session.services.zenodo.rstrip("/")
    reply = msgspec.json.decode(session.get(f"{base}/api/records/{record}").content, type=_Record)
    files = {file.key: file for file in reply.files}
    remotes = {}
    for name in names:
        file = files.get(name or _file_of(event, list(files)))
        if file is None:
            raise FetchError(f"Zenodo record {record} has no {name or f'single file for {event}'}: {listing(files)}")
        # Only this form of the address honours Range.
        url = f"{base}/records/{record}/files/{quote(file.key, safe='')}?download=1"
        remotes[name] = Remote(url, file.key, file.size, file.checksum)
    return remotes


def _file_of(event: str, keys: list[str]) -> str:
    samples = [key for key in keys if extension_of(key) in (".h5", ".hdf5", ".tar", ".zip") and "nocosmo" not in key]
    own = [key for key in samples if event in key] or samples
    return own[0] if len(own) == 1 else ""
