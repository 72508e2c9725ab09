"""The checkpointer inside a step: it fills one commit in memory, and stops the graph after one superstep."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.serde.types import TASKS
from langgraph.runtime import RunControl

from stepgraph.errors import ConfigurationError
from stepgraph.settings import settings
from stepgraph.storage.commit import ROOT, Commit
from stepgraph.storage.log import ThreadLog
from stepgraph.storage.log_saver import LogSaver, OpenLog
from stepgraph.telemetry.meter import current_meter

_MOST_BUFFERED_BYTES = 32_000_000
_EDGE_TO = "branch:to:"


class GraphChangedError(ConfigurationError):
    pass


def next_nodes(checkpoint: Checkpoint) -> set[str]:
    values = checkpoint["channel_values"]
    by_edge = {name.removeprefix(_EDGE_TO) for name in values if name.startswith(_EDGE_TO)}
    return by_edge | {send.node for send in values.get(TASKS, ())}


def _check_next_nodes(checkpoint: Checkpoint, nodes: set[str]) -> None:
    """LangGraph would find nothing to run, and call the run a success."""
    if missing := next_nodes(checkpoint) - nodes:
        raise GraphChangedError(
            f"The graph has changed: this thread was to go on at {', '.join(sorted(missing))}, which it no "
            "longer has. Deploy it with that node and run the thread with no input, or send new input."
        )


class StepSaver(LogSaver):
    def __init__(self, log: ThreadLog, commit: Commit) -> None:
        super().__init__()
        self.log, self.commit = log, commit
        self.control = RunControl()
        # LangGraph's step numbers, of the root checkpoint that was loaded and of the newest one.
        self.loaded_step: int | None = None
        self.newest_step = -2
        self.finished_superstep = False
        # Set when the step goes on from the checkpoint, and so needs the nodes that it points to.
        self.nodes: set[str] | None = None
        self._newest_source: str | None = None
        self._buffered = 0
        self._meter = current_meter.get()
        self._subgraph_deadline = time.monotonic() + settings().subgraph_seconds
        self._lock = RLock()

    def _reading(self, thread_id: str) -> OpenLog:
        if thread_id != self.log.thread_id:
            # A node that runs another graph under a thread id of its own gets no saver of ours to write to.
            raise ValueError("A step can read and write only its own thread.")
        return self.log, self.commit

    @contextmanager
    def _writing(self, thread_id: str) -> Iterator[OpenLog]:
        with self._lock:
            yield self._reading(thread_id)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        with self._lock:
            found = super().get_tuple(config)
        if self.loaded_step is None and not config["configurable"].get("checkpoint_ns"):
            self.loaded_step = self.newest_step = found.metadata["step"] if found else -2
            self._newest_source = found.metadata.get("source") if found else None
            if found and self.nodes is not None:
                _check_next_nodes(found.checkpoint, self.nodes)
        return found

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        namespace = config["configurable"].get("checkpoint_ns") or ROOT
        # The checkpoint after an input only hands that input to the first node.
        ends_step = namespace == ROOT and metadata["source"] == "loop" and self._newest_source != "input"
        if ends_step and self._meter:
            metadata = cast(CheckpointMetadata, {**metadata, "stepgraph": self._meter.summary()})
        stored = super().put(config, checkpoint, metadata, new_versions)
        if namespace == ROOT:
            self.finished_superstep = ends_step
            self.newest_step, self._newest_source = metadata["step"], metadata["source"]
            if self.finished_superstep:
                self.control.request_drain()
            return stored
        # Stopping inside a subgraph runs its parent's node again, so that waits until it cannot be helped.
        self._buffered += len(self.commit.checkpoints[namespace, checkpoint["id"]].checkpoint[1])
        is_due = time.monotonic() > self._subgraph_deadline or self._buffered > _MOST_BUFFERED_BYTES
        if is_due and metadata["step"] > 0:
            self.control.request_drain()
        return stored

    # These touch memory only, as a rule, which is not worth a thread.
    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.get_tuple(config)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return self.put(config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self.put_writes(config, writes, task_id, task_path)
