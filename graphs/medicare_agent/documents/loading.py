"""The library, kept in memory between invocations and in step with the content bucket."""

import logging
import threading
import time
from dataclasses import dataclass

from medicare_agent.documents.library import (
    OTHERS_FOLDERS,
    Library,
    ReadFile,
    belongs_in_library,
    is_plan_file,
    read_file,
)
from stepgraph.errors import NotFoundError, StepgraphError
from stepgraph.passages import why_not_read
from stepgraph.settings import Settings
from stepgraph.tenancy import current_tenant

REFRESH_SECONDS = 30
_TENANTS_KEPT = 16

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Loaded:
    library: Library
    files: dict[str, ReadFile]
    listed_at: float


_loaded: dict[tuple[str, str], _Loaded] = {}
_lock = threading.Lock()


def load_library() -> Library:
    """The same object is returned for as long as no file changes."""
    key = (Settings().content_bucket, current_tenant())
    with _lock:
        loaded = _loaded.get(key)
        if loaded is None or time.monotonic() - loaded.listed_at >= REFRESH_SECONDS:
            loaded = _refreshed(loaded)
            _loaded.pop(key, None)
            _loaded[key] = loaded
            if len(_loaded) > _TENANTS_KEPT:
                del _loaded[next(iter(_loaded))]
        return loaded.library


def _refreshed(before: _Loaded | None) -> _Loaded:
    from stepgraph.mcp.files import Files

    listed_at = time.monotonic()
    bucket = Files()
    known = before.files if before else {}
    files = {}
    for info in bucket.list(exclude=OTHERS_FOLDERS):
        path = info.path
        if not belongs_in_library(path):
            continue
        if path in known and known[path].version == info.version:
            files[path] = known[path]
        elif not is_plan_file(path) and (reason := why_not_read(path, info.size)):
            files[path] = ReadFile(info.version, problems=(reason,))
        else:
            try:
                data = bucket.read_bytes(path)
            except NotFoundError:
                continue  # Deleted since the listing.
            except StepgraphError as exc:
                if is_plan_file(path):
                    raise
                # With no version, it is tried again at the next refresh.
                files[path] = ReadFile("", problems=(str(exc),))
            else:
                files[path] = read_file(path, data, info.version)
    if before and files == known:
        return _Loaded(before.library, files, listed_at)
    library = Library(files)
    # A file uploaded without `content sync` has had no other report.
    for skip in library.skipped:
        _logger.warning("Document %r: %s", skip.path, skip.reason)
    return _Loaded(library, files, listed_at)
