import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from stepgraph.errors import InvalidRequestError, StepgraphError, TooLargeError
from stepgraph.secrets import secret
from stepgraph.tools.search import providers
from stepgraph.tools.search.results import SearchError, SearchResult

MAX_QUERY_CHARACTERS = 2000

# Takes a query and the most results wanted.
SearchProvider = Callable[[str, int], Sequence[SearchResult]]


@dataclass(frozen=True)
class SearchOutcome:
    """`failures` has one entry for each provider that was passed over, an empty answer included."""

    results: list[SearchResult]
    provider: str | None
    failures: list[SearchError]


def web_search(
    query: str,
    *,
    max_results: int = 10,
    extra: Mapping[str, SearchProvider] | None = None,
    default: Sequence[str] = (),
) -> SearchOutcome:
    """Tries each provider once and never raises for one of them.

    `extra` adds providers by name. `default` replaces the usual order when SEARCH_PROVIDERS is not set.
    """
    if not query.strip():
        raise InvalidRequestError("The search query is empty. Say what to look for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise TooLargeError(f"The search query is over {MAX_QUERY_CHARACTERS:,} characters. Shorten it.")
    known: dict[str, SearchProvider] = {
        "exa": providers.exa,
        "tavily": providers.tavily,
        "duckduckgo": providers.duckduckgo,
        **(extra or {}),
    }
    chosen = os.environ.get("SEARCH_PROVIDERS", "").lower().replace(",", " ").split()
    failures: list[SearchError] = []
    for name in dict.fromkeys(chosen or default or _usual_order()):
        try:
            return SearchOutcome(_ask(name, known, query.strip(), max_results), name, failures)
        except SearchError as failure:
            failures.append(failure)
    return SearchOutcome([], None, failures)


def _usual_order() -> list[str]:
    return [*(name for name, setting in providers.KEY_SETTINGS.items() if secret(setting)), "duckduckgo"]


def _ask(name: str, known: Mapping[str, SearchProvider], query: str, most: int) -> list[SearchResult]:
    if name not in known:
        raise SearchError(
            f"SEARCH_PROVIDERS names {name[:40]!r}, which this assistant does not have. "
            f"It has: {', '.join(known)}."
        )
    try:
        found = known[name](query, most)
    except SearchError:
        raise
    except StepgraphError as error:
        raise SearchError(f"{name} failed. {error}") from None
    except Exception as error:
        # Only the type: a client's message can repeat the request, key and all.
        raise SearchError(
            f"{name} failed ({type(error).__name__}). Try again later.", retryable=True
        ) from None
    results = [result for result in found if result.url and result.text.strip()][:most]
    if not results:
        raise SearchError(f"{name} found nothing.", found_nothing=True)
    return results
