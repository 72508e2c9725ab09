"""Ending a run from outside its steps: a cancel, a rollback, or an execution that failed."""

from dataclasses import replace

from stepgraph.errors import OvertakenError
from stepgraph.runs import queue
from stepgraph.storage import bodies
from stepgraph.storage.commit import Commit, Progress, RunStatus
from stepgraph.storage.log import ThreadLog
from stepgraph.storage.runs import Run
from stepgraph.storage.table import Table


def cancel(run: Run, *, rollback: bool = False) -> bool:
    """False if the run had already ended. A rollback also removes the run and its checkpoints."""

    def before_it_starts(stored: Run) -> None:
        if stored.status == "pending":
            stored.status = "interrupted"

    # The first step claims the run with a write to the same record, so only one of the two can win.
    if run.has_ended or (current := run.change(before_it_starts)) is None:
        return False
    if current.status == "running":
        cancelled = _end(current, "interrupted", None, rollback=rollback)
    else:
        cancelled = current.status == "interrupted"
        queue.leave_and_notify(run.thread_id, run.run_id, current, ThreadLog(run.thread_id).tail())
    if cancelled and rollback:
        delete(run)
    return cancelled


def fail(run: Run, error: str, message: str, status: RunStatus = "error") -> bool:
    """Ends the run at the head of a thread's queue with an error."""
    return _end(run, status, {"error": error, "message": message}, rollback=False)


def delete(run: Run) -> None:
    if item := Table().get(run.key()):
        Table().delete(item.key)
        bodies.discard(item)


def _end(run: Run, status: RunStatus, error: dict[str, str] | None, *, rollback: bool) -> bool:
    """Takes the log's next number, so that a step in flight cannot commit."""
    log = ThreadLog(run.thread_id)
    while True:
        tail = log.tail()
        own = tail.progress_of(run.run_id)
        if own and own.status != "running":
            queue.settle(run, tail)
            return False
        # Read after the tail: a run that has not ended still holds the thread, so the tail is ours to extend.
        current = Run.find(run.thread_id, run.run_id)
        if current is None or current.has_ended:
            return False
        progress = own or Progress(run.run_id, status, steps=0, first_seq=tail.seq + 1)
        commit = _as_before(run.thread_id, progress, tail) if rollback else tail.successor()
        commit.progress = replace(progress, status=status, error=error)
        try:
            log.append(commit)
        except OvertakenError:
            continue
        queue.settle(current, commit)
        return True


def _as_before(thread_id: str, progress: Progress, tail: Commit) -> Commit:
    """The next commit, with the thread as it stood before the run."""
    restored, added = Commit(), set()
    for commit in ThreadLog(thread_id).after(max(progress.first_seq - 2, 0)):
        if commit.seq < progress.first_seq:
            restored = commit.successor()
        else:
            added |= {at for at, saved in commit.checkpoints.items() if saved.run_id == progress.run_id}
    return replace(restored, seq=tail.seq + 1, removed=sorted(added))
