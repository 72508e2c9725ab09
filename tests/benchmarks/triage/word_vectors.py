"""Chooses triage's vocabulary and distils a small vector for each word from a multilingual encoder."""

import json
import re
from collections import Counter

import numpy as np
import torch
from spellchecker import SpellChecker
from transformers import AutoModel, AutoTokenizer

from medicare_agent.triage.concepts import lexicon
from medicare_agent.triage.text import fold

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
COMMON_WORDS = {"en": 26_000, "es": 12_000}
DIMENSIONS = 96
VERB_ENDINGS = """o a e as es an en amos emos imos io aron ieron aba aban ia ian ando iendo ado ido ada ida
ara era ira aria eria arme erme irme arse erse irse arlo erlo irlo"""


def vocabulary_weights(examples, cache):
    domain = Counter(word for example in examples for word in fold(example.text).split() if word.isalpha())
    shares, spelling, listed = {}, {}, set()
    for language, size in COMMON_WORDS.items():
        frequency = SpellChecker(language=language).word_frequency
        listed.update(map(fold, set(frequency.dictionary)))
        shares[language] = Counter()
        for word, count in Counter(frequency.dictionary).most_common(size):
            if fold(word).isalpha():
                shares[language][fold(word)] += count / frequency.total_words
                spelling.setdefault(fold(word), word)
    for form, lemma in _spanish_forms(shares["es"]):
        spelling.setdefault(fold(form), form)
        shares["es"].setdefault(fold(form), shares["es"][lemma] / 20)
    # A misspelling that became a known word would never be mended. The lists lack most Spanish inflections.
    for sentence in (fold(example.text).split() for example in examples):
        if sum(np.sign(shares["en"][word] - shares["es"][word]) for word in sentence) > 0:
            for word in sentence:
                if 0 < domain[word] < 4 and word not in listed:
                    del domain[word]
    for terms in lexicon().values():
        domain.update(word for term in terms if "*" not in term for word in term.split("_"))
    common = shares["en"] + shares["es"]
    words = list(dict.fromkeys(word for counts in (domain, common) for word, _ in counts.most_common()))
    vectors = _encode([spelling.get(word, word) for word in words], cache)
    # The axes come from the domain's words, where fine distinctions matter most.
    centred = vectors - vectors[: len(domain)].mean(axis=0)
    _, spread, axes = np.linalg.svd(centred[: len(domain)], full_matrices=False)
    reduced = centred @ axes[:DIMENSIONS].T / np.sqrt(spread[:DIMENSIONS])
    reduced *= 0.5 * DIMENSIONS**0.5 / np.linalg.norm(reduced, axis=1, keepdims=True)
    return {
        "words": np.frombuffer(" ".join(words).encode(), np.uint8),
        "domain_size": np.array(len(domain)),
        "spanishness": _spanishness(words, shares, examples),
        "vectors": np.vstack([(reduced * 32).round().clip(-127, 127), np.zeros(DIMENSIONS)]).astype(np.int8),
    }


def _spanish_forms(lemmas):
    """The Spanish word list holds few inflected forms, so they are taken from the encoder's own words."""
    pieces = AutoTokenizer.from_pretrained(ENCODER).get_vocab()
    for form in sorted(piece[1:] for piece in pieces if re.fullmatch("▁[a-zñáéíóú]{4,}", piece)):
        word = fold(form)
        stems = [word.removesuffix(ending) for ending in VERB_ENDINGS.split() if word.endswith(ending)]
        guesses = [stem + infinitive for stem in stems if len(stem) > 2 for infinitive in ("ar", "er", "ir")]
        guesses += [re.sub("s$", "", word), re.sub("es$", "", word), re.sub("as?$", "o", word)]
        if lemma := next((guess for guess in guesses if lemmas[guess] > 2e-6), None):
            yield form, lemma


def _spanishness(words, shares, examples):
    """Log odds that a word is Spanish, from the word lists and then from the sentences they sort."""

    def log_odds(word):
        return np.clip(np.log((shares["es"][word] + 1e-6) / (shares["en"][word] + 1e-6)), -3, 3)

    used = {"en": Counter(), "es": Counter()}
    for sentence in (fold(example.text).split() for example in examples):
        used["es" if sum(map(log_odds, sentence)) > 1 else "en"].update(sentence)
    for language, counts in used.items():
        total = counts.total()
        shares[language].update({word: count / total for word, count in counts.items()})
    return np.array([log_odds(word) for word in words]).round().astype(np.int8)


def _encode(words, cache):
    known = {}
    if cache.exists():
        saved = np.load(cache)
        known = dict(zip(json.loads(str(saved["words"])), saved["vectors"], strict=True))
    if missing := sorted(set(words) - set(known), key=lambda word: (len(word), word)):
        tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
        for start in range(0, len(missing), 256):
            chunk = missing[start : start + 256]
            batch = tokenizer(chunk, padding=True, return_tensors="pt")
            mask = batch["attention_mask"][..., None]
            with torch.no_grad():
                means = (model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
            known.update(zip(chunk, means.numpy(), strict=True))
        np.savez(cache, words=json.dumps(list(known)), vectors=np.stack(list(known.values())))
    return np.stack([known[word] for word in words])
