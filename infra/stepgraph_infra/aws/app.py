"""The app that cdk.json runs: one stack for a stage, set up by CDK's context."""

import json
import sys
from typing import Any, Literal

from aws_cdk import App, CfnOutput, Stack, Validations
from cdk_nag import AwsSolutionsChecks, HIPAASecurityChecks
from pydantic import BaseModel, Field, PositiveInt, ValidationError

from stepgraph.errors import ConfigurationError, StepgraphError
from stepgraph.validation import describe
from stepgraph_infra.aws import Stepgraph, Target


class Options(BaseModel, coerce_numbers_to_str=True):
    stage: str = Field(default="dev", pattern=r"^[A-Za-z0-9-]+$")
    config: str = "langgraph.json"
    extras: str = ""
    streaming: bool = True
    iam_auth: bool = False
    requests_per_second: PositiveInt = 200
    set_account_log_role: bool = True
    python: str = Target.python
    architecture: Literal["arm64", "x86_64"] = Target.architecture
    libraries: str | None = None


def add_stack(app: App) -> Stack:
    context: dict[str, Any] = app.node.get_all_context()
    try:
        options = Options.model_validate(context)
    except ValidationError as error:
        raise ConfigurationError(f"The context cannot be used. {describe(error.errors())}") from None
    stack = Stack(
        app, f"stepgraph-{options.stage}", description="LangGraph agents on Lambda and Step Functions"
    )
    service = Stepgraph(
        stack,
        "Stepgraph",
        # A context key in capitals is a setting, under the name that it has in .env.
        settings={name: _as_in_env(value) for name, value in context.items() if name.isupper()},
        extras=options.extras.replace(",", " ").split(),
        target=Target(options.python, options.architecture),
        **options.model_dump(exclude={"stage", "extras", "python", "architecture"}),
    )
    outputs = {
        "Url": service.api.url,
        "Table": service.table.table_name,
        "ContentBucket": service.content_bucket.bucket_name,
        "StateBucket": service.state_bucket.bucket_name,
        "SecretArn": service.secret.secret_arn,
        "RunMachineArn": service.run_machine.state_machine_arn,
        "DecideMachineArn": service.decide_machine.state_machine_arn,
        "AlarmTopicArn": service.alarm_topic.topic_arn,
    }
    for name, value in outputs.items():
        CfnOutput(stack, name, value=value)
    return stack


def _as_in_env(value: object) -> str:
    """cdk.json may hold a setting as any JSON value."""
    if isinstance(value, list):
        return ",".join(map(_as_in_env, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def main() -> None:
    app = App()
    try:
        add_stack(app)
    except StepgraphError as error:
        sys.exit(str(error))
    Validations.of(app).add_plugins(AwsSolutionsChecks(app), HIPAASecurityChecks(app))
    app.synth()


if __name__ == "__main__":
    main()
