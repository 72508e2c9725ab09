"""A run, and the runs that its decisions make, to the point where the thread rests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from stepgraph.errors import ConflictError, ForbiddenError
from stepgraph_cli.client import Api, path_of
from stepgraph_cli.output import notes, plain
from stepgraph_cli.running.deciding import Decider, Json

Listener = Callable[[str, Any], None]

_MODES = ["updates", "custom"]


@dataclass
class Outcome:
    thread_id: str = ""
    run_id: str = ""
    state: Any = None
    error: str | None = None
    # At a breakpoint a run is paused with no approval.
    is_paused: bool = False
    approvals: list[Json] = field(default_factory=list)

    @property
    def status(self) -> Literal["failed", "waiting", "done"]:
        return "failed" if self.error else "waiting" if self.is_paused else "done"


class Follower:
    def __init__(self, api: Api, decider: Decider, listener: Listener | None = None) -> None:
        self._api, self._decider = api, decider
        self._tell = listener or (lambda _name, _data: None)
        self._followed: set[str] = set()

    def start(self, request: Json, thread_id: str | None = None) -> Outcome:
        path = f"{path_of('threads', thread_id) if thread_id else ''}/runs/stream"
        # Kept, so that what waits can be decided another day, and a saved file is not erased within the hour.
        defaults = {"on_completion": "keep", "if_not_exists": "create"}
        return self._to_rest(self._api.events("POST", path, defaults | request | {"stream_mode": _MODES}))

    def join(self, thread_id: str, run_id: str) -> Outcome:
        return self._to_rest(self._events_of(thread_id, run_id))

    def _events_of(self, thread_id: str, run_id: str) -> Iterator[tuple[str, Any]]:
        path = path_of("threads", thread_id, "runs", run_id)
        kept = self._api.call("GET", path)["kwargs"]["stream_mode"]
        modes = _MODES if "updates" in kept else ["values", "custom"]
        return self._api.events("GET", f"{path}/stream?stream_mode={','.join(modes)}")

    def _to_rest(self, events: Iterator[tuple[str, Any]]) -> Outcome:
        outcome = self._one_run(events)
        while outcome.approvals and (run_id := self._run_after_decision(outcome.approvals)):
            outcome = self._one_run(self._events_of(outcome.thread_id, run_id))
        outcome.approvals = [each for each in outcome.approvals if each["status"] == "pending"]
        return outcome

    def _one_run(self, events: Iterator[tuple[str, Any]]) -> Outcome:
        outcome = Outcome()
        for name, data in events:
            if name == "metadata":
                outcome.thread_id, outcome.run_id = data["thread_id"], data["run_id"]
                self._followed.add(outcome.run_id)
            elif name == "error":
                cause = "" if data["error"] == "UserInterrupt" else f"The run failed with {data['error']}: "
                outcome.error = cause + data["message"]
            elif name in ("updates", "values") and isinstance(data, dict) and "__interrupt__" in data:
                outcome.is_paused = True
            self._tell(name, data)
        if outcome.error:
            return outcome
        state = self._api.call("GET", path_of("threads", outcome.thread_id, "runs", outcome.run_id, "join"))
        outcome.state = state
        if isinstance(state, dict) and (interrupts := state.get("__interrupt__")):
            ids = {each["id"] for each in interrupts}
            listed = self._api.call("GET", "/api/v1/approvals", thread_id=outcome.thread_id, limit=1000)
            outcome.approvals = [each for each in listed["approvals"] if each["interrupt_id"] in ids]
            outcome.is_paused = True
        elif isinstance(state, dict) and "final_report" in state and state.get("status") == "failed":
            # The research graph ends in good order, and says in its state that the task failed.
            outcome.error = " ".join(["The research failed.", *state.get("stopped", ())])
        return outcome

    def _run_after_decision(self, approvals: list[Json]) -> str | None:
        """A decision that was made elsewhere counts as well as one made here."""
        for approval in sorted(approvals, key=lambda each: each["status"] == "pending"):
            if approval["status"] == "pending" and (decision := self._decider.decide(approval)):
                approval |= self._send(approval["approval_id"], decision)
            run_id: str | None = (approval["decision"] or {}).get("run_id")
            if run_id and run_id not in self._followed:
                self._tell("decision", approval)
                return run_id
        return None

    def _send(self, approval_id: str, decision: Json) -> Any:
        path = path_of("api", "v1", "approvals", approval_id)
        try:
            return self._api.call("POST", path, decision)
        except (ConflictError, ForbiddenError) as error:
            notes.print(plain(error), style="yellow")
            return self._api.call("GET", path)
