"""Compare statements by their terms. A change here needs a new `ledger.SNAPSHOT_VERSION`."""

import re
from collections.abc import Sequence
from functools import cache

from indexing.text.languages import FULL_LANGUAGES
from indexing.text.normalize import fold, pairs, spell_symbols
from indexing.text.stemming import stem

NOT = "!"
_WORDS = [language.fact_words for language in FULL_LANGUAGES if language.fact_words]
# For a word, the term that replaces it. A stop word is replaced by the empty string.
_REPLACEMENTS = {
    word: stem(term)
    for table in _WORDS
    for term, words in (*table.synonyms.items(), ("", table.stop_words), (NOT, table.negations))
    for word in words.split()
}
_COMMON_TERMS = {NOT, *(stem(word) for table in _WORDS for word in table.common_terms.split())}

# Each line names tools or styles of which a project normally picks one.
_ALTERNATIVES = """
npm pnpm yarn bun
node deno bun
pip uv poetry pipenv conda pdm hatch
black ruff yapf autopep8
flake8 pylint ruff
mypy pyright
pytest unittest
jest vitest mocha jasmine
playwright cypress selenium puppeteer
eslint biome oxlint
prettier biome
webpack vite rollup esbuild parcel
javascript typescript
react vue svelte angular
django flask fastapi
requests httpx aiohttp
axios fetch
pandas polars
tailwind bootstrap sass
prisma drizzle typeorm sequelize
postgres mysql sqlite mongodb mariadb
maven gradle
make cmake meson bazel
gcc clang
docker podman
terraform pulumi
aws gcp azure
vercel netlify heroku
github gitlab bitbucket
bash zsh fish powershell
vim neovim emacs vscode
rebase merge
tabs spaces
single double
british american
metric imperial
english french spanish german japanese
"""
_RIVAL_SCORE = 0.9

# Scripts without spaces are a run of anything from Thai on: compiling their ranges takes 5 ms.
_WORD = re.compile(r"[^\W_]+")
_UNSPACED_STOP = "|".join(table.stop_pattern for table in _WORDS if table.stop_pattern)
_UNSPACED_NEGATION = "|".join(t.negation_pattern for t in _WORDS if t.negation_pattern)
_UNSPACED_PARTICLE = "|".join(t.particle_pattern for t in _WORDS if t.particle_pattern)


def terms(text: str) -> list[str]:
    """Return a statement's stemmed content words in order, with NOT for each negation."""
    folded = spell_symbols(fold(text))
    unspaced = not folded.isascii() and max(folded) >= "\u3040"
    if unspaced:
        folded = re.sub(_UNSPACED_NEGATION, " not ", re.sub(_UNSPACED_STOP, " ", folded))
        folded = re.sub("[a-z0-9]+", r" \g<0> ", re.sub(_UNSPACED_PARTICLE, " ", folded))
    found: list[str] = []
    for word in _WORD.findall(folded):
        if unspaced and word[0] >= "\u3040":
            found += pairs(word) or [word]
        elif term := _REPLACEMENTS[word] if word in _REPLACEMENTS else stem(word):
            found.append(term)
    return found


def subject(words: Sequence[str]) -> set[str]:
    """Return the terms without those that most facts contain."""
    return set(words) - _COMMON_TERMS


def same_statement(one: Sequence[str], other: Sequence[str]) -> bool:
    """Return whether two term lists are duplicates.

    Order matters from three terms on: "tabs over spaces" is not "spaces over tabs".
    """
    if len(one) <= 2:
        return bool(one) and sorted(one) == sorted(other)
    return one == other


def adds_nothing(new: Sequence[str], old: Sequence[str]) -> bool:
    """Return whether `new` is a subsequence of `old` with as many negations."""
    remaining = iter(old)
    return new.count(NOT) == old.count(NOT) and all(word in remaining for word in new)


def conflict_score(one: Sequence[str], other: Sequence[str], cosine: float) -> float:
    """Return from 0 to 1 how likely it is that two statements are about the same choice."""
    chosen, rejected = _split_at_negation(one)
    chosen_too, rejected_too = _split_at_negation(other)
    for group in _alternatives():
        ours, theirs = group & chosen, group & chosen_too
        if (ours and theirs and not ours & theirs) or ours & rejected_too or theirs & rejected:
            return max(_RIVAL_SCORE, cosine)
    return max(_overlap(subject(one), subject(other)), cosine)


def _split_at_negation(words: Sequence[str]) -> tuple[set[str], set[str]]:
    at = words.index(NOT) if NOT in words else len(words)
    return set(words[:at]), set(words[at:])


@cache
def _alternatives() -> list[set[str]]:
    return [set(terms(line)) for line in _ALTERNATIVES.strip().splitlines()]


def _overlap(one: set[str], other: set[str]) -> float:
    """Return the overlap from 0 to 1, scaled like an embedding cosine: half shared gives 0.7."""
    shared = len(one & other)
    return float((shared / (len(one) * len(other)) ** 0.5) ** 0.5) if shared else 0.0
