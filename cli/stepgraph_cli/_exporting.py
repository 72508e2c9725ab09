"""Fetching a stack's threads, for an export."""

from base64 import b64decode
from collections.abc import Callable, Iterator

from stepgraph.errors import NotFoundError
from stepgraph.transfer.parcel import Parcel
from stepgraph_cli.client import Api, path_of
from stepgraph_cli.output import notes

_THREADS = "/api/v1/transfer/threads"


def parcels(api: Api, only: list[str] | None, say: Callable[[str], None]) -> Iterator[Parcel]:
    thread_ids = dict.fromkeys(only or _every_thread_id(api))
    for number, thread_id in enumerate(thread_ids, 1):
        say(f"Exporting thread {number:,} of {len(thread_ids):,}")
        try:
            yield _fetch(api, thread_id)
        except NotFoundError:
            # One that was only listed has been erased since.
            if only:
                raise


def _every_thread_id(api: Api) -> Iterator[str]:
    start: str | None = ""
    while start is not None:
        page = api.call("GET", _THREADS, start=start or None)
        yield from page["thread_ids"]
        start = page["next"]


def _fetch(api: Api, thread_id: str) -> Parcel:
    path = _THREADS + path_of(thread_id)
    thread = api.call("GET", path)
    if thread["status"] == "busy":
        notes.print(f"{thread['thread_id']} is running, and is written as far as it has come.")
    parcel, after = Parcel(**thread, batches=[]), 0
    while after < thread["commits"]:
        batch = b""
        while True:
            piece = api.call("GET", f"{path}/batch", after=after, until=thread["commits"], offset=len(batch))
            batch += b64decode(piece["data"])
            if len(batch) >= piece["size"]:
                break
        parcel.batches.append(batch)
        after = piece["reached"]
    return parcel
