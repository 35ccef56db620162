"""The tables that a language module can fill in. Every table is optional.

Unless a field says otherwise, it holds words separated by spaces, folded as by
`normalize.fold` (lower case, no accents). Tables are plain strings, so importing them is cheap.
"""

from collections.abc import Callable

from msgspec import Struct

from indexing.text.languages.time_words import TimeWords


class QueryWords(Struct, frozen=True):
    """The words of a question that are not its subject."""

    opening: str
    """Words that make a query a question."""
    function: str
    """Stop words."""
    asking: str
    """Verbs that ask what was said: "discuss", "mention"."""
    framing: str
    """Words that may frame the question or be its subject: "our session", "the session cookie"."""
    about: str
    """Prepositions that introduce the subject."""
    stock: str
    """Set phrases that ask for history, their words joined by `+`: "catch+me+up"."""
    clitics: str = ""
    """Short forms attached by an apostrophe."""
    articles: str = ""
    greetings: str = ""
    """Words that may come before a set phrase: "ok, catch me up"."""


class Inflections(Struct, frozen=True):
    """How an English query word is expanded to its other forms."""

    suffixes: str = ""
    """Endings to try on a stem."""
    irregular: str = ""
    """Comma-joined forms that the stemmer does not connect."""


class RankingCues(Struct, frozen=True):
    """Words that ranking features count."""

    first_person: str
    time_words: str
    """Words that suggest that a message says when something happened."""
    asks_when: str
    """A regular expression for a question about when."""


class TopicCues(Struct, frozen=True):
    """Phrases that signal flags, topic changes and references to earlier conversations.

    Phrases are separated by `|`, and a leading `^` anchors one to the start of a sentence. They
    are matched as substrings: compiling them would cost the hook more than its whole search.
    """

    decision: str
    promise: str
    correction: str
    unsure: str
    """Hedges that cancel the three above."""
    new_subject: str
    same_subject: str
    """Phrases that refer to what was just said."""
    looking_back: str
    """Phrases that refer to an earlier conversation."""
    catching_up: str
    """Phrases that ask where the work stopped."""
    as_before: str
    """Phrases that ask for something to be done as it was before."""
    instruction: str
    """Phrases that make a sentence a rule or a refusal."""
    request: str
    """Phrases that make a question a polite order."""
    unresolved: str
    """Phrases that say that the last attempt failed."""
    resuming: str
    filler: str
    """Stop words, separated by spaces."""
    may_look_back: str = ""
    """Phrases of `looking_back` that are as often about the work in hand, or the world."""
    past_actor: str = ""
    """Words that tie a time, or a word such as "earlier", to what the speakers did."""
    going_on: str = ""
    """Phrases that ask where the work stopped only if they open a session or name a time."""
    compares: str = ""
    """Phrases like those of `as_before` that may also compare two parts of a program."""
    specifies: str = ""
    """Phrases after which a time or a cue describes how a program is to behave."""
    any_work: str = ""
    """Words for work in general, which name no subject: "what did we change yesterday?"."""
    conjunctions: str = ""
    """Words before which a long headline may be cut, separated by spaces."""
    spaced: bool = True
    """Whether the language puts spaces between words."""


class FactWords(Struct, frozen=True):
    """Words for comparing facts. A change needs a new `facts.ledger.SNAPSHOT_VERSION`."""

    stop_words: str = ""
    negations: str = ""
    synonyms: dict[str, str] = {}
    """For a term, the words that are replaced by it."""
    common_terms: str = ""
    """Words that too many facts contain to identify a subject."""
    stop_pattern: str = ""
    """For a script without spaces: a regular expression in place of `stop_words`."""
    negation_pattern: str = ""
    """For a script without spaces: a regular expression in place of `negations`."""
    particle_pattern: str = ""
    """For a script without spaces: particles to split at, once the two above are removed."""


class FactPatterns(Struct, frozen=True):
    """Regular expressions over folded text. A change needs a new `facts.rules.VERSION`."""

    lead_in: str
    """Words that may come before a statement."""
    remember: str
    """An explicit request to remember something."""
    lasting: tuple[str, ...]
    """The beginnings of statements about oneself, and of standing instructions."""
    needs_name: str
    """Wording that is a fact only with a proper name: "I live in Oslo", not "I live in fear"."""
    transient: str
    """Wording that ties a statement to the moment or to something just said."""
    continuation: str
    """After a comma, continues the statement. Any other clause is about the task."""
    request: str
    """The beginning of a request that follows a statement in the same sentence."""
    third_party: str
    """Announces words that are not the user's own: a text to work on, a role to play."""
    constraint: str
    """Signals this category of fact, as do `goal` and `preference`."""
    goal: str
    preference: str
    letter_opening: str
    """The first line of a pasted letter. Matched on unfolded text, ignoring case."""
    self_introduction: str
    """Announces that statements about the user follow."""
    personal: str
    """Shows that a fact is about the person, and so holds in every project."""


class DateHints(Struct, frozen=True):
    """Words, with their accents, that make it worth asking dateparser about a language.

    Words that are common in English or in code ("i", "dag", "mars", "fa") are never enough
    alone: a unit needs a marker beside it, and a month needs a number or a preposition.
    """

    days: str = ""
    """Today, yesterday, the day before yesterday."""
    weekdays: str = ""
    months: str = ""
    units: str = ",,,,"
    """Five groups between commas: hours, days, weeks, months, years."""
    markers: str = ""
    """Ago, last, this."""
    prepositions: str = ""
    since: str = ""
    parts: str = ",,,"
    """Four groups between commas: morning, afternoon, evening, night."""
    numbers: str = ""
    """From one upwards, where dateparser does not know them."""
    last: str = ""
    """The words for "last" that may come before or after a weekday."""
    this: str = ""
    """The words for "this" that may come before a weekday."""
    fillers: str = ""
    """Words inside or after a date that mean nothing alone: "5 de março", "2026 года"."""
    rewordings: dict[str, str] = {}
    """Words, and names of days in several words, each with a form that dateparser understands."""


class DatePattern(Struct, frozen=True):
    """Replaces `DateHints` in a language that attaches other words directly to a time phrase."""

    pattern: str
    """A regular expression with the groups `phrase` and `weekday`.

    Optional groups: `week` with its `day`, `last` before a weekday, `part` and `since`.
    """
    parts: dict[str, int] = {}
    """Parts of the day: 0 is morning, 1 afternoon, 2 evening, 3 night."""
    digits: str = ""
    """The numerals from one to ten."""
    weekdays: str = ""
    """The characters that `day` matches, from Monday."""
    rewordings: dict[str, str] = {}
    """Words that dateparser lacks, each with an equivalent that it understands."""


class Language(Struct, frozen=True):
    """All the word lists of one language."""

    code: str
    """The ISO 639-1 code, as dateparser takes it."""
    time_words: TimeWords | None = None
    date_hints: DateHints | None = None
    date_pattern: DatePattern | None = None
    query_words: QueryWords | None = None
    question_phrases: str = ""
    """For a script without spaces: a regular expression in place of `query_words`."""
    particles: str = ""
    """For a script without spaces: a regular expression for particles to cut from a question."""
    ranking_cues: RankingCues | None = None
    topic_cues: TopicCues | None = None
    fact_words: FactWords | None = None
    fact_patterns: Callable[[], FactPatterns] | None = None
    """A function, because only fact extraction should pay for assembling the patterns."""


def any_of(words: str) -> str:
    """Return a pattern for comma-separated alternatives, each ending at a word boundary."""
    return f"(?:{'|'.join(' '.join(word.split()) for word in words.split(','))})\\b"
