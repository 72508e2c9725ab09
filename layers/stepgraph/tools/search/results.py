from dataclasses import dataclass

from stepgraph.errors import StepgraphError


@dataclass(frozen=True)
class SearchResult:
    title: str
    url: str
    text: str


class SearchError(StepgraphError):
    """Why one provider gave no results. The message names it, and never holds a key or the query."""

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        found_nothing: bool = False,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after
        self.found_nothing = found_nothing
