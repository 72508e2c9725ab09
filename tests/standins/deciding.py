"""Answering approvals through the real handlers."""

from tests.standins.handlers import call, cursor_of


def pending():
    return call("GET", "/api/v1/approvals", status="pending")["approvals"]


def decide(approval, expect=200, **decision):
    return call("POST", f"/api/v1/approvals/{approval['approval_id']}", decision, expect=expect)


def resumed(approval):
    approval = call("GET", f"/api/v1/approvals/{approval['approval_id']}")
    return cursor_of(approval["thread_id"], approval["decision"]["run_id"])
