"""Keys for outside services: from the environment, or on AWS from one JSON secret."""

import os

from stepgraph.errors import ConfigurationError

# A rotated key is picked up within this time, without a deploy.
_CACHE_SECONDS = 300

_exported: set[str] = set()


def export_secrets() -> None:
    """For a project's own code, which reads keys from the environment as it would from its `.env`."""
    if arn := os.environ.get("STEPGRAPH_SECRET_ARN"):
        for name, value in _stored(arn).items():
            if isinstance(value, str) and value and name not in os.environ:
                os.environ[name] = value
                _exported.add(name)


def set_by_operator(name: str) -> str:
    """The environment's own value, and not one that `export_secrets` put there."""
    return "" if name in _exported else os.environ.get(name, "").strip()


def secret(name: str) -> str | None:
    if value := set_by_operator(name):
        return value
    if arn := os.environ.get("STEPGRAPH_SECRET_ARN"):
        return str(_stored(arn).get(name) or "").strip() or None
    return None


def _stored(arn: str) -> dict[str, object]:
    from aws_lambda_powertools.utilities import parameters

    # `from None`: a JSON error carries the text it could not parse.
    try:
        stored = parameters.get_secret(arn, transform="json", max_age=_CACHE_SECONDS)
    except parameters.GetParameterError:
        raise ConfigurationError(
            "The secret in STEPGRAPH_SECRET_ARN could not be read. "
            "Check that it exists and that this role has secretsmanager:GetSecretValue on it."
        ) from None
    except parameters.TransformParameterError:
        stored = None
    if not isinstance(stored, dict):
        raise ConfigurationError(
            'The secret in STEPGRAPH_SECRET_ARN must be a JSON object, such as {"OPENAI_API_KEY": "..."}.'
        )
    return stored
