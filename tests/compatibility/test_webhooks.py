import json

import pytest
from botocore.exceptions import ClientError

from stepgraph.runs import webhooks
from stepgraph_functions.step import StepFailedError
from tests.standins.handlers import call, deliver, finish, result, run_path, start
from tests.standins.loopback import Loopback
from tests.standins.traffic import aws_traffic

pytestmark = pytest.mark.usefixtures("runtime")


class Receiver(Loopback):
    def __init__(self):
        self.statuses, self.received = [], []

    def answer(self, exchange):
        self.received.append((exchange.path, json.loads(exchange.body or "null")))
        exchange.send(self.statuses.pop(0) if self.statuses else 200, {}, {"location": "/elsewhere"})


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as receiver:
        monkeypatch.setenv(
            "STEPGRAPH_WEBHOOK_HOSTS", f"Hooks.example, {receiver.url.removeprefix('http://')}"
        )
        monkeypatch.setattr(webhooks, "_PAUSE_SECONDS", 0)
        yield receiver


def test_one_webhook_is_sent_however_often_the_last_step_is_delivered(receiver):
    cursor = start("count", input={"to": 1}, webhook=f"{receiver.url}/done?token=1")
    deliver(cursor)
    deliver(cursor)

    [(path, body)] = receiver.received
    assert path == "/done?token=1"
    assert (body["run_id"], body["status"], body["values"]["n"]) == (cursor["run_id"], "success", 1)


def test_a_last_step_that_fails_late_sends_its_own_state_when_it_is_retried(receiver):
    cursor = start("count", input={"to": 1}, webhook=receiver.url)
    second = start("count", cursor["thread_id"], input={"to": 3})

    def refuse_the_next_run(request):
        if request.operation == "StartExecution":
            raise ClientError({"Error": {"Code": "InternalServerError"}}, request.operation)

    with aws_traffic(refuse_the_next_run), pytest.raises(StepFailedError):
        deliver(cursor)
    assert result(second)["n"] == 3
    deliver(cursor)

    assert [(body["status"], body["values"]["n"]) for _, body in receiver.received] == [("success", 1)]


def test_a_failed_run_and_a_cancelled_one_are_reported(receiver):
    finish(start("fails", input={"log": ["this"]}, webhook=receiver.url))
    call("POST", f"{run_path(start('count', input={}, webhook=receiver.url))}/cancel", expect=202)

    (_, failed), (_, cancelled) = receiver.received
    assert (failed["error"]["error"], cancelled["status"]) == ("ValueError", "interrupted")


@pytest.mark.parametrize(("statuses", "attempts"), [([503], 2), ([500] * 9, 3), ([404], 1), ([307], 1)])
def test_a_receiver_cannot_fail_the_run_or_redirect_the_state(receiver, statuses, attempts):
    receiver.statuses = list(statuses)

    assert result(start("count", input={"to": 1}, webhook=f"{receiver.url}/done"))["n"] == 1
    assert [path for path, _ in receiver.received] == ["/done"] * attempts


def test_a_host_that_has_left_the_list_is_not_called(receiver, monkeypatch):
    cursor = start("count", input={"to": 1}, webhook=receiver.url)
    monkeypatch.delenv("STEPGRAPH_WEBHOOK_HOSTS")

    assert result(cursor)["n"] == 1
    assert receiver.received == []


@pytest.mark.parametrize(
    "webhook",
    [
        "https://other.example/",
        "https://hooks.example.other.example/",
        "https://hooks.example@other.example/",
        "https://hooks.example:8443/",
        "http://hooks.example/",
        "/relative",
        "https://[",
        "https://xn--/",
        "",
    ],
)
def test_any_other_address_is_refused_before_a_run_exists(receiver, webhook):
    refused = call("POST", "/runs", {"assistant_id": "count", "input": {}, "webhook": webhook}, expect=422)

    assert refused["detail"].startswith("webhook:")
    assert call("GET", "/api/v1/runs")["runs"] == []
