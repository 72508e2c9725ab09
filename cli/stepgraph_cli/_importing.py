"""Sending threads to a stack, from an export or from another saver's tables."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from stepgraph.errors import ConflictError, InvalidRequestError, NotFoundError, StepgraphError
from stepgraph.transfer import changes, export_file
from stepgraph.transfer.parcel import Parcel
from stepgraph_cli.client import Api
from stepgraph_cli.output import notes, out, plain, print_json

_OUTCOMES = ("imported", "unchanged", "kept", "failed")


class Importer:
    def __init__(self, api: Api, graph: str | None, say: Callable[[str], None]) -> None:
        self._api, self._graph, self._say = api, graph, say
        self._counts = Counter(dict.fromkeys((*_OUTCOMES, "checkpoints", "writes"), 0))
        self._renamed: dict[str, str] = {}

    def from_file(self, file: Path, only: list[str] | None) -> None:
        unseen = set(only or ())
        for parcel in export_file.read(file):
            if (name := str(parcel.thread_id)) in unseen or not only:
                unseen.discard(name)
                self._send(name, parcel)
        for name in sorted(unseen):
            self._fail(name, "The file has no such thread.")

    def from_tables(self, checkpoints: str, writes: str, region: str | None, only: list[str] | None) -> None:
        from stepgraph.transfer.saver_tables import SaverTables

        tables = SaverTables(checkpoints, writes, region)
        for name in only or tables.thread_ids():
            try:
                parcel = tables.parcel(name)
            except InvalidRequestError as error:
                self._fail(name, str(error))
                continue
            if name != str(parcel.thread_id):
                self._renamed[name] = str(parcel.thread_id)
            self._send(name, parcel)
        if not only:
            self._counts["writes_in_table"] = tables.count_writes()

    def _send(self, name: str, parcel: Parcel) -> None:
        self._say(f"Importing thread {1 + sum(self._counts[outcome] for outcome in _OUTCOMES):,}")
        if self._graph and parcel.metadata.get("graph_id") != self._graph:
            parcel.metadata.pop("assistant_id", None)
            parcel.metadata["graph_id"] = self._graph
        path = f"/api/v1/transfer/threads/{parcel.thread_id}"
        try:
            manifest, lengths, checkpoints, writes = parcel.contents()
            begun = self._api.call("PUT", path, manifest.model_dump(mode="json"))
            outcome, position = begun["outcome"], 0
            if outcome == "receiving":
                for batch, length in zip(parcel.batches, lengths, strict=True):
                    if position + length > begun["arrived"]:
                        self._send_batch(path, manifest.digest, position, batch)
                    position += length
                self._api.call("POST", f"{path}/finish", {"digest": manifest.digest})
                outcome = "imported"
        except (InvalidRequestError, ConflictError, NotFoundError) as error:
            self._fail(name, str(error))
            return
        if outcome == "kept":
            notes.print(plain(f"{name}: kept. The stack's thread of this id has moved on, or is another."))
        self._counts.update({outcome: 1, "checkpoints": checkpoints, "writes": writes})

    def _send_batch(self, path: str, digest: str, position: int, batch: bytes) -> None:
        for number, start in enumerate(range(0, len(batch), changes.PIECE_BYTES)):
            data = b64encode(batch[start : start + changes.PIECE_BYTES]).decode()
            piece = {"digest": digest, "number": number, "data": data}
            if start + changes.PIECE_BYTES < len(batch):
                self._api.call("POST", f"{path}/piece", piece)
            else:
                self._api.call("POST", f"{path}/batch", piece | {"position": position})

    def _fail(self, name: str, reason: str) -> None:
        notes.print(plain(f"{name}: failed. {reason}"), style="red")
        self._counts["failed"] += 1

    def report(self, as_json: bool) -> None:
        counts = self._counts
        if as_json:
            print_json({**counts, "new_ids": self._renamed})
        else:
            out.print(f"Threads: {', '.join(f'{counts[name]} {name}' for name in _OUTCOMES)}.")
            of_table = f" of the table's {counts['writes_in_table']}" if "writes_in_table" in counts else ""
            out.print(f"Read {counts['checkpoints']} checkpoints and {counts['writes']}{of_table} writes.")
            if self._renamed:
                out.print(f"Ids changed to UUIDs: {len(self._renamed)}. Run again with --json to list them.")
        if counts["failed"]:
            raise StepgraphError("Not every thread was imported. Mend the causes above, and run this again.")
