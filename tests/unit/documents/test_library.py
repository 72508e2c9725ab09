import pytest

from medicare_agent.documents import Library, load_library, loading
from stepgraph import aws
from stepgraph.errors import ConfigurationError
from stepgraph.mcp.files import Files
from stepgraph.tenancy import acting_for

FAQ = b"## What's covered\nRides are covered."


def plan_from(toml):
    return Library.from_files({"faq.md": FAQ, "plan.toml": toml.encode()})


@pytest.fixture
def put(content_bucket):
    return lambda key, body: aws.s3().put_object(Bucket=content_bucket, Key=key, Body=body)


def test_only_the_helpers_documents_are_read_and_a_bad_file_is_reported(put):
    for key in (
        "faq.md",
        "research/a.md",
        "providers/a.txt",
        "workspaces/a.md",
        ".old/a.md",
        "a.pdf",
        "a.png",
    ):
        put(key, FAQ)
    library = load_library()
    assert list(library.versions) == ["faq.md"]
    assert [skip.path for skip in library.skipped] == ["a.pdf", "a.png"]


def test_a_refresh_waits_its_turn_and_reads_only_what_changed(put, content_bucket, monkeypatch):
    for key in ("faq.md", "same.md", "gone.md"):
        put(key, FAQ)
    first = load_library()
    put("faq.md", b"## Rides\nRides have ended.")
    aws.s3().delete_object(Bucket=content_bucket, Key="gone.md")
    assert load_library() is first

    reads, read_bytes = [], Files.read_bytes
    monkeypatch.setattr(Files, "read_bytes", lambda self, path: reads.append(path) or read_bytes(self, path))
    monkeypatch.setattr(loading, "REFRESH_SECONDS", 0)
    second = load_library()
    assert load_library() is second
    assert reads == ["faq.md"]
    assert list(second.versions) == ["faq.md", "same.md"]
    assert second.versions["faq.md"] != first.versions["faq.md"]
    assert second.section_text("faq.md#rides") == "Rides\nRides have ended."


def test_a_tenant_without_documents_is_told_what_to_put_and_sees_nobody_elses(put):
    put("faq.md", FAQ)
    load_library()
    with acting_for("other"), pytest.raises(ConfigurationError, match=r"faq\.md.*content sync"):
        load_library()


def test_refs_forgive_punctuation_only():
    library = Library.from_files({"faq.md": FAQ})
    assert library.passages[0].ref == "faq.md#whats-covered"
    assert library.section_text("FAQ.md#what-s-covered") == "What's covered\nRides are covered."
    assert library.section_text("faq.md#covered") is library.section_text("faq.md") is None


def test_kinds():
    names = ["Call Script.md", "prescriptions.md", "samples.md"]
    library = Library.from_files(dict.fromkeys(names, FAQ))
    assert [passage.kind for passage in library.passages] == ["script", "answer", "template"]


@pytest.mark.parametrize(
    "toml",
    [
        'name = "Oak"\nphone = "555-0100"\ntty = 711\ndirectory_url = "example.com"\nword_limit = 90',
        '\ufeff[plan]\nPlanName = "Oak"\nphone-number = "555-0100"\nTTY = "711"\n'
        'directory = "example.com"\nmax_words = "90"',
        'plan_name = "Oak"\n[member_services]\nphone = "555-0100"\ntty = 711\n'
        '[directory]\nurl = "example.com"\n[limits]\nword_limit = 90',
    ],
)
def test_settings_in_their_obvious_spellings(toml):
    library = plan_from(toml)
    expected = {
        "name": "Oak",
        "phone": "555-0100",
        "tty": "711",
        "directory_url": "example.com",
        "word_limit": 90,
    }
    assert library.plan.model_dump(exclude_defaults=True) == expected
    assert library.skipped == ()


@pytest.mark.parametrize(
    "toml",
    [
        'disclaimers = ["Always.", {text = "Drugs.", when = "drug list, tier"}]',
        '[[disclaimer]]\ntext = "Always."\n[[disclaimer]]\ntext = "Drugs."\ntopics = ["drug list"]',
        '[disclaimers]\nalways = ["Always."]\ndrug_list = "Drugs."',
    ],
)
def test_disclaimers_apply_always_or_on_their_topic(toml):
    plan = plan_from(toml).plan
    assert plan.disclaimers_for("The Drug Lists are online.") == ["Always.", "Drugs."]
    assert plan.disclaimers_for("See the formulary.") == ["Always.", "Drugs."]
    assert plan.disclaimers_for("Here is a list of rides.") == ["Always."]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("name = “Oak”", "line 1.*straight quotes"),
        ('word_limit = "many"', "word_limit"),
        ('[[disclaimers]]\ntopics = ["a"]', "disclaimers 1 text"),
        ('disclamers = ["Always."]', "Did you mean disclaimers"),
        ('name = "Oak"\nplan_name = "Elm"', "name twice"),
    ],
)
def test_broken_settings_name_the_cause(toml, message):
    with pytest.raises(ConfigurationError, match=message):
        plan_from(toml)


def test_settings_with_no_effect_are_reported():
    library = plan_from('phon = "555-0100"\nword_limit = 400')
    assert library.plan.word_limit == 125
    assert "did you mean phone" in library.skipped[0].reason
    assert "125 is used" in library.skipped[1].reason


def test_a_file_that_is_skipped_in_the_bucket_is_logged(put, caplog):
    put("faq.md", FAQ)
    put("rates.xlsx", b"PK")
    load_library()
    assert "'rates.xlsx': not a document format" in caplog.text
