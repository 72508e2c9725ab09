"""Spares moto work that it repeats for every request. No answer changes.

Left alone, it spends most of a short run parsing the state machine again, making a client for each task
and sorting the whole table for each query.
"""

import copy
import inspect
from functools import cache, lru_cache
from typing import Any

import boto3
from botocore.config import Config
from moto.dynamodb.models.table import Table
from moto.moto_server.werkzeug_app import DomainDispatcherApplication
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils
from moto.stepfunctions.parser.asl.parse.asl_parser import AmazonStateLanguageParser
from moto.stepfunctions.parser.asl.utils import boto_client, json_path

_query = Table.query
_QUERY_SIGNATURE = inspect.signature(_query)
_parse_machine = AmazonStateLanguageParser.parse
_MOST_TASKS = 256


class Dispatcher(DomainDispatcherApplication):
    def __init__(self, create_app: Any) -> None:
        super().__init__(create_app)
        # Finding a host's service lists a folder.
        self.get_backend_for_host = lru_cache(self.get_backend_for_host)  # type: ignore[method-assign]


@cache
def take_shortcuts() -> None:
    Table.query = _narrowed_query  # type: ignore[method-assign]
    AmazonStateLanguageParser.parse = staticmethod(_machine)  # type: ignore[method-assign]
    json_path.parse = lru_cache(json_path.parse)  # type: ignore[attr-defined]
    lambda_eval_utils.boto_client_for = _task_client  # type: ignore[attr-defined, assignment]


def _narrowed_query(*arguments: Any, **named: Any) -> Any:
    """moto's own query, on a view of the table without the items that cannot match."""
    asked = _QUERY_SIGNATURE.bind(*arguments, **named).arguments
    table, bounds = asked["self"], asked["range_objs"]
    if not table.range_key_attr:
        return _query(*arguments, **named)
    if asked.get("index_name"):
        items = [item for partition in table.items.values() for item in partition.values()]
        for name, wanted in asked.get("hash_key_conditions") or ():
            items = [item for item in items if name in item.attrs and item.attrs[name] == wanted]
    else:
        items = list(table.items.get(asked["hash_key"], {}).values())
        if asked["range_comparison"] in ("BETWEEN", "BEGINS_WITH") and bounds[0].type == "S":
            items = [item for item in items if item.range_key.value >= bounds[0].value]
    view = copy.copy(table)
    view.all_items = lambda: items
    return _query(view, *arguments[1:], **named)


def _machine(definition: str) -> Any:
    # Only these two kinds of state keep anything of an execution in the parsed machine.
    is_reusable = '"Map"' not in definition and '"Parallel"' not in definition
    return (_parsed_once if is_reusable else _parse_machine)(definition)


_parsed_once = lru_cache(_parse_machine)


def _task_client(region: str, service: str, **_: Any) -> Any:
    return _shared_client(region, service)


@cache
def _shared_client(region: str, service: Any) -> Any:
    usual = boto_client.boto_client_for(region, service).meta
    return boto3.Session("local", "local", region_name=region).client(
        service,
        endpoint_url=usual.endpoint_url,
        config=usual.config.merge(Config(max_pool_connections=_MOST_TASKS)),
    )
