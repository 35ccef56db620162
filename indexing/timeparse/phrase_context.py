"""Decide from the surrounding words whether a parsed phrase really is a time."""

from indexing.text.languages.time_words import (
    COMMON_WORD,
    HOMOGRAPH,
    NEEDS_BREAK,
    NEEDS_CLAUSE_END,
    NEEDS_CUE,
    NEEDS_CUE_OR_BREAK,
    NO_NOUN_AFTER,
    ONLY_ALONE,
    ONLY_AS_PART,
    TimeUnit,
)
from indexing.timeparse.chart_parser import ChartEdge
from indexing.timeparse.lexicon import fold_keeping_offsets, is_cjk_letter, look_up, tokenize
from indexing.timeparse.prefilter import ANCHORS

_CONTEXT_ONLY = frozenset(
    ("idiom", "noun", "break", "rival", "every", "label", "lead", "cue_last", "recalling")
)
_CUES = ("in", "from", "cue")
_LEADING = ("in", "from", "of", "the", "our", "lead", "at", "around", "cue")
_TRAILING = ("s", "particle")
_OPENERS = "([{\"'¿¡«“‘*\ufffc"
_CLOSERS = ")]}\"'»”*.,;:!?…。\ufffc"
_CLAUSE_ENDS = ".,;:!?)\n。…"


class PhraseContext:
    """A tokenized text with its known words, indexed by position."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._folded = fold_keeping_offsets(text)
        self._tokens = tokenize(self._folded)
        self._words = look_up(self._folded, self._tokens)
        self._starting: dict[int, list[ChartEdge]] = {}
        self._ending: dict[int, list[ChartEdge]] = {}
        self._idioms: dict[int, list[ChartEdge]] = {}
        for word in self._words:
            self._starting.setdefault(word.start, []).append(word)
            self._ending.setdefault(word.end, []).append(word)
            if word.category == "idiom" and (not word.value or self._ends_clause(word)):
                for position in range(word.start, word.end):
                    self._idioms.setdefault(position, []).append(word)

    def phrase_words(self) -> list[ChartEdge]:
        """Return the runs of known words that contain a time word. The rest need no parsing."""
        kept: list[ChartEdge] = []
        stretch: list[ChartEdge] = []
        reach, anchored = 0, False
        for word in self._words:
            if word.category in _CONTEXT_ONLY:
                continue
            if word.start > reach:
                kept += stretch if anchored else ()
                stretch, anchored = [], False
            stretch.append(word)
            reach, anchored = max(reach, word.end), anchored or word.category in ANCHORS
        return kept + stretch if anchored else kept

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Convert token positions to offsets in the text."""
        return self._tokens[start].start, self._tokens[end - 1].end

    def with_particles(self, edge: ChartEdge) -> tuple[int, int]:
        """Return a phrase's token range, extended over adjacent prepositions and particles."""
        start, end = edge.start, edge.end
        for _ in range(3):
            before = self._before(start, edge, _LEADING)
            start = min((w.start for w in before if self._starts_word(w.start)), default=start)
            end = max((word.end for word in self._after(end, edge, _TRAILING)), default=end)
        return start, end

    def is_whole(self, edge: ChartEdge) -> bool:
        """Return whether the phrase and its particles are the entire text."""
        start, end = self.span(*self.with_particles(edge))
        return not self._folded[:start].strip(" ¿") and not self._folded[end:].strip(" \n.?!。")

    def is_habit(self, edge: ChartEdge) -> bool:
        """Return whether the phrase describes a repetition, such as "every Monday"."""
        return bool(self._before(edge.start, edge, ("every",)))

    def accepts(self, edge: ChartEdge) -> bool:
        """Return whether the context satisfies each of the phrase's ambiguity flags."""
        ambiguity: int = edge.value.ambiguity
        if ambiguity & ONLY_AS_PART or self._in_idiom(edge) or not self._stands_apart(edge):
            return False
        if not ambiguity:
            return True
        labelled = self._before(edge.start, edge, ("label",))
        if labelled and self._tokens[edge.start].text.isdigit():
            return False
        cued = self._is_cued(edge)
        if self.is_whole(edge) and (cued or not ambiguity & COMMON_WORD):
            return True
        at_break = self._at_break(edge)
        if cued and at_break and self._is_recalled_part_of_day(edge):
            return True
        return not (
            ambiguity & ONLY_ALONE
            or (ambiguity & NEEDS_CUE and not cued)
            or (ambiguity & NEEDS_BREAK and not at_break)
            or (ambiguity & NEEDS_CUE_OR_BREAK and not (cued or at_break))
            or (ambiguity & NEEDS_CLAUSE_END and not self._ends_clause(edge))
            or (ambiguity & NO_NOUN_AFTER and self._after(edge.end, edge, ("noun", "unit")))
            or (ambiguity & HOMOGRAPH and any(w.category == "rival" for w in self._words))
        )

    def _before(
        self, position: int, edge: ChartEdge, categories: tuple[str, ...]
    ) -> list[ChartEdge]:
        return _among(self._ending.get(position, []), edge, categories)

    def _after(
        self, position: int, edge: ChartEdge, categories: tuple[str, ...]
    ) -> list[ChartEdge]:
        return _among(self._starting.get(position, []), edge, categories)

    def _is_recalled_part_of_day(self, edge: ChartEdge) -> bool:
        """Tell "what did we do in the morning" from "what does Ana drink in the morning"."""
        if getattr(edge.value, "grain", None) is not TimeUnit.PART:
            return False
        return bool(_among(self._words, edge, ("recalling",)))

    def _is_cued(self, edge: ChartEdge) -> bool:
        before = self._before(edge.start, edge, _CUES)
        return bool(before or self._after(edge.end, edge, ("cue_last",)))

    def _ends_clause(self, edge: ChartEdge) -> bool:
        return edge.end == len(self._tokens) or self._tokens[edge.end].text in _CLAUSE_ENDS

    def _at_break(self, edge: ChartEdge) -> bool:
        if self._ends_clause(edge) or self._tokens[edge.end].text == "\ufffc":
            return True
        return bool(self._after(edge.end, edge, ("break", "particle")))

    def _in_idiom(self, edge: ChartEdge) -> bool:
        """Return whether the phrase begins in an idiom, unless it contains the idiom and more."""
        return any(
            idiom.start < edge.start or idiom.end >= edge.end
            for idiom in self._idioms.get(edge.start, ())
        )

    def _starts_word(self, position: int) -> bool:
        start = self._tokens[position].start
        return start == 0 or self._folded[start - 1] in " \n" + _OPENERS

    def _stands_apart(self, edge: ChartEdge) -> bool:
        """Return False inside an identifier, path or version: today_total, logs/2024-05-01."""
        start, end = self.span(edge.start, edge.end)
        text = self._folded
        before = text[max(0, start - 8) : start].rstrip(_OPENERS)
        if before and not (before[-1].isspace() or before[-1] >= "\u2e80"):
            elided = text[start - 1] == "'" and before[-1].isalpha()  # d'hier
            listed = before[-1] in ",;" and not before[-2:-1].isdigit()
            unspaced = is_cjk_letter(text[end - 1]) and not before[-1].isdigit()
            if not (elided or listed or unspaced):
                return False
        if is_cjk_letter(text[end - 1]):
            return True
        after = text[end : end + 8].removeprefix("'s")
        if after[:1] == "," and not after[1:2].isdigit():
            return True
        after = after.lstrip(_CLOSERS)
        return not after or after[0].isspace() or after[0] >= "\u2e80"


def _among(words: list[ChartEdge], edge: ChartEdge, categories: tuple[str, ...]) -> list[ChartEdge]:
    return [w for w in words if w.category in categories and w.languages & edge.languages]
