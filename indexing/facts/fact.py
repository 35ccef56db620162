"""What a fact is, and what one is made from."""

import re
from typing import Literal

import msgspec

from indexing.text.normalize import fold

Category = Literal["preference", "constraint", "goal", "other"]
State = Literal["active", "replaced", "archived"]
Origin = Literal["user", "rules", "model"]
Keep = Literal["new", "old", "both"]

MAX_LENGTH = 1000
USUAL_IMPORTANCE: dict[Category, float] = {
    "constraint": 0.8,
    "preference": 0.6,
    "goal": 0.6,
    "other": 0.5,
}
# On folded text; the first that matches decides.
_CATEGORY_CUES: dict[Category, str] = {
    "constraint": r"allerg|alerg|intoleran|\b(vegan|vegetari|vegetali|celiac|coeliac|celiaqu|diabet"
    r"|daltoni|colou?r.?blind|halal|kosher)|\b(never|must|can.?t|cannot|jamais|dois|doit|nunca|debo"
    r"|no puedo|peux pas|don.?t (eat|drink|drive)|no (como|bebo)|ne (mange|bois))\b"
    r"|アレルギー|ベジタリアン|[ビヴ]ィ?ーガン|禁止|絶対|ないで|られ(ない|ません)|飲め(ない|ません)",
    "goal": r"\b(goal|aim|dream|training for|saving|learning|studying|planning|objectif|mon but"
    r"|apprends|m.entraine|objetivo|meta|aprendiendo|ahorrando|entrenando)\b|目標|目指|勉強|夢は",
    "preference": r"\b(prefer\w*|prefier\w+|like|love|hate|dislike|enjoy|favou?rit[eoa]s?|always"
    r"|usually|rather|from now on|aime|adore|deteste|toujours|desormais|gustan?|encantan?|odio"
    r"|siempre)\b|好き|嫌い|苦手|好み|いつも|常に|必ず|今後|派",
}


class Fact(msgspec.Struct, frozen=True):
    id: str
    text: str
    category: Category
    importance: float
    state: State
    message_id: str | None
    strength: float
    pinned: bool
    replaced_by: str | None
    filler: bool = False
    """`top` had room for it, though it has no bearing on the prompt: `use` does not renew it."""

    def as_json(self) -> dict[str, object]:
        fields = msgspec.structs.asdict(self)
        del fields["filler"]
        return fields | {"strength": round(self.strength, 3)}


class FactConflict(msgspec.Struct, frozen=True):
    """Two active facts so alike that one may contradict the other."""

    old: Fact
    new: Fact


class FactCandidate(msgspec.Struct, frozen=True):
    """Something said at `said`, in milliseconds, that may become a fact or reinforce one."""

    id: str
    text: str
    category: Category
    importance: float
    message_id: str | None
    said: int
    origin: Origin


def guess_category(text: str) -> Category:
    folded = fold(text)
    return next((name for name, cue in _CATEGORY_CUES.items() if re.search(cue, folded)), "other")
