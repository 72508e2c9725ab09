"""`threads import` and `threads export`, run against the real handlers."""

import json
from urllib.parse import parse_qsl

import httpx
import typer
from typer.testing import CliRunner

from stepgraph.storage.saver import DynamoDBSaver
from stepgraph_cli.commands.transfer import export_threads, import_threads
from stepgraph_functions import api
from tests.standins.handlers import api_event, call, context, cursor_of, result
from tests.standins.projects import LOADING_PROJECT

THREAD = "0f8fad5b-d9cb-469f-a165-70867728950e"

app = typer.Typer()
app.command("import")(import_threads)
app.command("export")(export_threads)


def wire(monkeypatch):
    """The command's requests go to the api function."""

    def handle(_transport, request):
        body = json.loads(request.read() or "null")
        event = api_event(
            request.method, request.url.path, body, **dict(parse_qsl(request.url.query.decode()))
        )
        answer = api.handler(event, context())
        return httpx.Response(answer["statusCode"], content=answer["body"])

    monkeypatch.setenv("STEPGRAPH_CONFIG", str(LOADING_PROJECT))
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", handle)


def stepgraph(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def imported(*source):
    ran = stepgraph("import", *source, "--json")
    assert ran.exception is None, ran.output
    return json.loads(ran.stdout)


def history(thread_id=THREAD):
    return list(DynamoDBSaver().list({"configurable": {"thread_id": thread_id}}))


def pending():
    return call("GET", "/api/v1/approvals", status="pending")["approvals"]


def decide(approval, **decision):
    run_id = call("POST", f"/api/v1/approvals/{approval['approval_id']}", decision)["decision"]["run_id"]
    return result(cursor_of(approval["thread_id"], run_id))
