"""Serves an object's marked methods as MCP tools.

The SDK's `MCPServer` builds every schema for each new server and logs each tool's error text. Here a
server is made for every call, confined to one workspace or member, so it stands on the low-level `Server`.
"""

import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

import anyio.to_thread
from mcp import types
from mcp.server import Server
from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.alias_generators import to_camel

from stepgraph.errors import InvalidRequestError, NotFoundError, StepgraphError
from stepgraph.validation import describe

ERROR_KIND = "stepgraph/error"

_logger = logging.getLogger(__name__)
_Method = TypeVar("_Method", bound=Callable[..., str | types.CallToolResult])
Effect = Literal["reads", "adds", "overwrites"]


@dataclass
class _Tool:
    method: Callable[..., str | types.CallToolResult]
    effect: Effect

    @cached_property
    def arguments(self) -> type[BaseModel]:
        _self, *parameters = inspect.signature(self.method).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        return create_model(self.method.__name__, __config__=ConfigDict(alias_generator=to_camel), **fields)

    @cached_property
    def listing(self) -> types.Tool:
        return types.Tool(
            name=self.method.__name__,
            description=" ".join((self.method.__doc__ or "").split()),
            input_schema=self.arguments.model_json_schema(),
            annotations=types.ToolAnnotations(
                read_only_hint=self.effect == "reads",
                destructive_hint=self.effect == "overwrites",
                open_world_hint=False,
            ),
        )

    def call(self, owner: object, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            parsed = self.arguments.model_validate(arguments)
        except ValidationError as exc:
            faults = describe(exc.errors())
            return failure(InvalidRequestError(f"Invalid arguments for {self.method.__name__}. {faults}"))
        try:
            result = self.method(owner, **dict(parsed))
        except StepgraphError as exc:
            return failure(exc)
        except Exception as exc:
            # The type alone: an exception's text may quote what was sent.
            _logger.error("MCP tool %s failed with %s", self.method.__name__, type(exc).__name__)
            return failure(StepgraphError(f"{self.method.__name__} failed with {type(exc).__name__}."))
        return answer(result, {"content": result}) if isinstance(result, str) else result


def tool(effect: Effect) -> Callable[[_Method], _Method]:
    """Marks a method as a tool. Its docstring is the description; its parameters go out in camelCase."""

    def mark(method: _Method) -> _Method:
        vars(method)["tool"] = _Tool(method, effect)
        return method

    return mark


def answer(text: str, structured: dict[str, Any] | None = None) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=structured)


def failure(error: StepgraphError) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=str(error))], is_error=True, _meta={ERROR_KIND: type(error).__name__}
    )


def server_for(*owners: object) -> Server[Any]:
    tools: dict[str, tuple[_Tool, object]] = {
        name: (member.tool, owner)
        for owner in owners
        for name, member in vars(type(owner)).items()
        if hasattr(member, "tool")
    }

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[each.listing for each, _ in tools.values()])

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in tools:
            return failure(NotFoundError(f"There is no tool named {params.name[:100]!r}."))
        found, owner = tools[params.name]
        return await anyio.to_thread.run_sync(found.call, owner, params.arguments or {})

    server = Server("stepgraph", on_list_tools=list_tools, on_call_tool=call_tool)
    server.middleware.clear()  # The SDK's tracing, which would export error text.
    return server
