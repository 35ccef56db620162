"""The forms that count as one word. The index is not stemmed, so a query spells them out."""

from functools import cache

import apsw

_ENGLISH_ENDINGS = """
    e s es ed ing ings y ies ied ying er ers ly ely al als ally ial ion ions ional ation ations
    ate ates ated ating ator ators ative ive ives ively ity ities ment ments ement ements ness ful
    fully ous ously able ably ability ible ance ances ence ences ency ant ants ent ents ently ic ics
    ical ically ize izes ized izing izer ization ism le les led ling ility"""
# Porter's stemmer cannot join these. Forms that are as often another word (left, saw) stay apart.
_IRREGULAR = """
    become,became begin,began,begun break,broke,broken bring,brought build,built buy,bought
    catch,caught child,children choose,chose,chosen come,came deal,dealt die,died,dying dig,dug
    draw,drew,drawn drink,drank,drunk drive,drove,driven eat,ate,eaten fall,fell,fallen feed,fed
    feel,felt fight,fought find,found fly,flew,flown foot,feet forget,forgot,forgotten
    freeze,froze,frozen get,got,gotten give,gave,given go,goes,going,went,gone grow,grew,grown
    hang,hung hear,heard hide,hid,hidden hold,held index,indices keep,kept knife,knives
    know,knew,known lead,led learn,learnt lend,lent lose,lost make,made man,men matrix,matrices
    mean,meant meet,met mouse,mice pay,paid person,people rebuild,rebuilt rewrite,rewrote,rewritten
    ride,rode,ridden run,ran say,said see,seen seek,sought sell,sold send,sent shake,shook,shaken
    shoot,shot show,shown sing,sang,sung sleep,slept speak,spoke,spoken spend,spent stand,stood
    steal,stole,stolen stick,stuck swim,swam take,took,taken teach,taught tell,told think,thought
    throw,threw,thrown tooth,teeth understand,understood wake,woke,woken wear,wore,worn wife,wives
    win,won woman,women write,wrote,written"""
# Endings that replace one another, without accents. They would join unrelated English words, so
# they apply only to a query in that language.
_PARADIGMS = {
    "fr": (
        "er e es ee ees ez ons ent ais ait aient ant era erons",
        "ir i is it ie ies issons issez issent issait",
        "al ale ales aux",
        "eux euse euses",
        "if ifs ive ives",
        "eau eaux",
    ),
    "es": (
        "ar o a os as e an amos aron aba ado ada ados adas ando",
        "er ir o e es en io imos emos ieron ido ida idos idas iendo",
        "on ones",
        "or ores",
        "ad ades",
        "al ales",
        "z ces",
    ),
}
_SHORTEST_ROOT = 3


def forms_of(db: apsw.Connection, word: str, languages: tuple[str, ...] = ()) -> tuple[str, ...]:
    """A folded word and its possible inflections. Most of them are no words, which costs little."""
    if not (word.isascii() and word.isalpha()) or len(word) > 40:
        return (word,)
    family = _families().get(word, [word])
    forms = {*family, *_same_stem(db, word)}
    if family[0] != word:
        forms.update(_same_stem(db, family[0]))
    else:
        forms.update(*(_families()[form] for form in _families().keys() & forms))
    for language in languages:
        for paradigm in _PARADIGMS.get(language, ()):
            endings = paradigm.split()
            for root in (word.removesuffix(end) for end in endings if word.endswith(end)):
                if len(root) >= _SHORTEST_ROOT:
                    forms.update(root + ending for ending in endings)
    return tuple(sorted(forms))


def stems(db: apsw.Connection, words: list[str]) -> list[str]:
    """Porter's stem of each plain ASCII word."""
    porter = db.fts5_tokenizer("porter", ["ascii"])
    text, reason = " ".join(words).encode(), apsw.FTS5_TOKENIZE_QUERY
    found = porter(text, reason, None, include_offsets=False, include_colocated=False)
    return list(map(str, found))


def _same_stem(db: apsw.Connection, word: str) -> list[str]:
    (stem,) = stems(db, [word])
    if len(stem) < _SHORTEST_ROOT:  # "us", "use" and "used" share a stem; "us" is not meant
        return ["use", "uses", "used", "using"] if stem == "us" and word != "us" else []
    roots = {stem, stem + stem[-1], stem[:-1] if stem[-1] in "eil" else stem}
    candidates = [stem, *(root + end for root in roots for end in _ENGLISH_ENDINGS.split())]
    return [c for c, other in zip(candidates, stems(db, candidates), strict=True) if other == stem]


@cache
def _families() -> dict[str, list[str]]:
    families = (family.split(",") for family in _IRREGULAR.split())
    return {form: family for family in families for form in family}
