"""Providers refuse a history unless each tool call is followed at once by exactly one result."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage

_UNANSWERED = "This call has no result: its run was stopped first. It may or may not have taken effect."
_CALL_BLOCKS = ("tool_use", "tool_call", "invalid_tool_call")


def repaired(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """A copy fit to send. Results that answer no call, and replies with nothing in them, are left out."""
    history: list[BaseMessage] = []
    used_ids: set[str] = set()
    for position, message in enumerate(messages):
        if isinstance(message, AIMessage):
            later = takewhile(lambda other: not isinstance(other, AIMessage), messages[position + 1 :])
            results = [other for other in later if isinstance(other, ToolMessage)]
            history += _exchange(message, results, used_ids)
        elif not isinstance(message, ToolMessage):
            history.append(message)
    return history


def _exchange(reply: AIMessage, results: list[ToolMessage], used_ids: set[str]) -> list[BaseMessage]:
    # Servers parse the arguments of past calls too, so broken ones go back empty. The result says why.
    broken = [
        ToolCall(name=call["name"] or "unnamed", args={}, id=call["id"], type="tool_call")
        for call in reply.invalid_tool_calls
    ]
    asked = {call["id"]: call for call in [*reply.tool_calls, *broken] if call["id"]}
    if not asked and not reply.text.strip():
        return []
    given = {result.tool_call_id: result for result in results}
    calls, answers = [], []
    for id_, call in asked.items():
        # Some servers number each reply's calls afresh, and others refuse an id that comes twice.
        unique = f"repeated_{len(used_ids)}" if id_ in used_ids else id_
        used_ids.add(unique)
        answer = given.get(id_) or ToolMessage(_UNANSWERED, tool_call_id=id_, status="error")
        calls.append(call | {"id": unique})
        answers.append(answer.model_copy(update={"tool_call_id": unique}))
    update = {"content": _sendable(reply.content), "tool_calls": calls, "invalid_tool_calls": []}
    return [reply.model_copy(update=update), *answers]


def _sendable(content: str | list[Any]) -> str | list[Any]:
    """Anthropic refuses blank text. Each client writes the calls again from `tool_calls`, in its own form."""
    if isinstance(content, str):
        return content if content.strip() else ""

    def is_kept(block: Any) -> bool:
        if isinstance(block, str):
            return bool(block.strip())
        kind = block.get("type")
        return bool(block.get("text", "").strip()) if kind == "text" else kind not in _CALL_BLOCKS

    return [*filter(is_kept, content)] or ""
