"""CPU time and memory to read, index and search a plan's documents, once they have been fetched from S3.

A page is 500 words: sentences of the sample plan, each with a made-up word, under a heading every 250 words.
"""

import random
import string
import textwrap
from functools import partial
from importlib.resources import files
from statistics import median

from medicare_agent.documents import Library
from medicare_agent.documents.answer import best_answer
from stepgraph.passages import split_sentences
from tests.benchmarks.measuring import cpu_ms, in_own_process, peak_megabytes
from tests.benchmarks.table import Row, compared, growth, memory_growth


def documents(sample, pages):
    chance = random.Random(1)
    sentences = [sentence for passage in sample.passages for sentence in split_sentences(passage.text)]
    rare = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 11))) for _ in range(20_000)]
    books = {}
    for number in range(pages * 2):
        lines = [f"## {chance.choice(sample.passages).section} {number}"]
        while len(" ".join(lines).split()) < 235:
            paragraph = " ".join(f"{s[:-1]} {chance.choice(rare)}." for s in chance.sample(sentences, 3))
            lines.append(textwrap.fill(paragraph, 90))
        books.setdefault(f"book-{number // 400}.md", []).extend(lines)
    return {path: "\n\n".join(lines).encode() for path, lines in books.items()}


def cost_of(pages):
    sample = Library.from_files({"faq.md": (files("medicare_agent") / "sample_plan/faq.md").read_bytes()})
    questions = [passage.question for passage in sample.passages if passage.question]
    assert best_answer(sample, questions[:1])
    books, before, built = documents(sample, pages), peak_megabytes(), []
    indexing = cpu_ms(lambda: built.append(Library.from_files(books)) or built[0].index)
    (library,) = built
    assert library.search(questions[0])
    answers = [cpu_ms(partial(best_answer, library), [each]) for each in questions]
    times = {
        "CPU time to read and index": indexing,
        "a search, median": median(cpu_ms(library.search, each) for each in questions),
        "an answer, median": median(answers),
        "an answer, slowest": max(answers),
    }
    return times, peak_megabytes(), peak_megabytes() - before


def measure(small):
    pages = 5 if small else 200
    usual, usual_peak, usual_added = in_own_process(cost_of, pages)
    large, large_peak, large_added = in_own_process(cost_of, 10 * pages)
    yield Row(f"{10 * pages:,} pages, against {pages:,}")
    yield from (growth(name, usual[name], large[name], "ms") for name in usual)
    yield memory_growth(usual_added, large_added)
    yield compared("  peak memory", large_peak, usual_peak, "MB")
