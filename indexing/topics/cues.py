"""The phrases that topics, flags and looking back are recognised by. A language is one table.

Phrases are written folded (lower case, no accents) and separated by `|`. A leading `^` ties one
to the start of a sentence. They are looked up as substrings: compiling them into regular
expressions would cost a hook more than all of its searching.
"""

import re
from functools import cache

import msgspec

from indexing.text.normalize import fold


class TopicCues(msgspec.Struct, frozen=True):
    decision: str
    promise: str
    correction: str
    unsure: str
    """Wording that makes a sentence none of the three above."""
    new_subject: str
    same_subject: str
    """Wording that leans on what was just said."""
    looking_back: str
    resuming: str
    filler: str
    """Words that say nothing about a subject, separated by spaces."""
    spaced: bool = True


ENGLISH = TopicCues(
    decision="decided|decision is|^decision|final decision|let's go with|lets go with|let's use|"
    "let's do|"
    "lets use|let's keep|let's stick|let's switch|let's drop|we'll go with|we will go with|"
    "i'll go with|we're going with|we are going with|i'm going with|^going with|^go with|"
    "we'll use|we will use|we'll keep|we'll stick|we agreed|^agreed|settled on|it's settled|"
    "that's settled|we chose|i chose|we opted|from now on|going forward",
    promise="i promise|i'll|i will|we'll|we will|remind me to|i commit to|i owe you",
    correction="^correction|^actually|^no,|^nope,|^wait, no|^sorry, i|i meant|i was wrong|"
    "my mistake|my bad|that's wrong|that is wrong|that's not right|"
    "that's incorrect|that is incorrect|"
    "not what i|scratch that|i misspoke|i stand corrected|changed my mind|on second thought",
    unsure="not decided|haven't decided|hasn't decided|not yet decided|never decided|^if|^maybe|"
    "^perhaps|let me know|and i'll|i'll be happy|i'll wait",
    new_subject="by the way|btw|^new topic|different topic|another topic|^unrelated|"
    "on another note|on a different note|^separately|^moving on|changing the subject|"
    "switching gears|^switching to|^next topic|^different question|^another thing|let's talk about",
    same_subject="also|too|instead|again|still|^and|^but|^so|^then|^yes|^yeah|^no|^nope|^actually|"
    "^why|^it|^it's|^that|^that's|^this|^these|^those|^they|fair enough|the same|what about|"
    "how about|about it|about that|about this|with it|with that|on that|on this|of that|of those|"
    "of these|of them|make it|do it|do that|try it|fix it|fix that|fix these|fix this|you just|"
    "i meant|let's go with|we'll go with",
    looking_back="remember|recall what|remind me what|remind me how|remind me why|remind me of|"
    "remind me which|remind me about|did we|did i|had we|have we ever|were we|was i|"
    "did you say|did you tell|did you suggest|did you recommend|did you mention|did you promise|"
    "we discussed|we talked|we spoke|we decided|we agreed|we said|we chose|we settled|i told you|"
    "i said|i mentioned|i asked|you said|you told me|you mentioned|you suggested|you promised|"
    "you recommended|last time|the other day|earlier|previously|left off|what was that|"
    "like we did|as we did|how we did|what was the|"
    "our conversation|our discussion|our chat|previous session|previous conversation",
    resuming="left off|leave off|continue|resume|pick up|carry on|were we|stop|stopped",
    filler="a about above actually add after again ahead all already also an and another any "
    "anything are as at back be because been before being better both but by can can't cannot "
    "check continue cool could did didn't do does doesn't doing don't done each else even "
    "enough fair everything few fine first fix for from get give go going good got great "
    "had has have hello recall remember remind "
    "help her here hey hi him his how i i'd i'll i'm i've if in instead into is isn't it it's its "
    "just keep know let let's lets like look looks lot make many may maybe me might more morning "
    "most much must my need needs new next nice no nope not now of off ok okay on one only or "
    "other our out over perfect please proceed put really right run same say see seems she should "
    "show so some something sorry sounds still sure take tell than thank thanks that that's the "
    "their them then there there's these they thing things think this those though through to too "
    "try up us use using very want was way we we'll we're well were what what's when where which "
    "while who why will with without work works would yeah yep yes yet you you're your",
)
FRENCH = TopicCues(
    decision="a decide|avons decide|ai decide|c'est decide|on part sur|partons sur|on garde|"
    "on va utiliser|on choisit|on a choisi|j'ai choisi|on opte|on retient|c'est acte|desormais|"
    "dorenavant|a partir de maintenant",
    promise="je promets|te promets|vous promets|promis|je m'en occupe|je m'en charge|je m'engage|"
    "je vais|je ferai|le ferai|enverrai|rappelle-moi de",
    correction="^en fait|^non,|je me suis trompe|je me suis trompee|je voulais dire|c'est faux|"
    "^rectification|au temps pour moi|autant pour moi|mon erreur|change d'avis|j'avais tort",
    unsure="pas decide|pas encore decide|^peut-etre|^si on|^si tu|^si vous",
    new_subject="^au fait|autre sujet|^autre chose|rien a voir|changeons de sujet|^passons a|"
    "^autre question|^parlons de",
    same_subject="aussi|plutot|encore|^et|^mais|^donc|^oui|^non|^en fait|^pourquoi|ca|cela|pareil",
    looking_back="souviens|souvenez|te rappelles|rappelles-tu|vous rappelez|rappelle-moi ce|"
    "on a dit|on avait|a-t-on|avons-nous|avait-on|on a parle|on a decide|on a discute|j'ai dit|"
    "t'ai dit|ai-je|tu as dit|m'as dit|tu avais|la derniere fois|l'autre jour|en etions",
    resuming="reprends|reprenons|continue|continuons|en etions|en etait|arretes",
    filler="alors au aussi autre aux avec avoir bien bon bonjour c'est ca ce cela ces cette comme "
    "comment d'accord dans de des dois donc du elle en encore est et etre faire fais fait faut il "
    "ils j'ai je la le les leur maintenant mais merci mes moi mon ne non nos notre nous on ou oui "
    "par parfait pas peut peux plait plus pour pourquoi qu'est quand que quel quelle qui quoi "
    "salut ses si son sont suis super sur tes toi ton tous tout tres tu un une va vais vas veux "
    "votre vous rappelle rappelles souvenez souviens",
)
SPANISH = TopicCues(
    decision="decidimos|decidido|decidi|vamos a usar|usaremos|nos quedamos con|me quedo con|"
    "vamos con|elegimos|optamos por|acordamos|quedamos en|a partir de ahora|de ahora en adelante",
    promise="prometo|me encargo|me comprometo|voy a|lo hare|enviare|mandare|recuerdame que",
    correction="^en realidad|me equivoque|me he equivocado|quise decir|queria decir|^correccion|"
    "^mejor dicho|eso esta mal|es incorrecto|error mio|mi error|cambie de opinion",
    unsure="no hemos decidido|no he decidido|no decidimos|no esta decidido|^quizas|^tal vez",
    new_subject="^por cierto|otro tema|^otra cosa|cambiando de tema|^otra pregunta|^pasemos a|"
    "^hablemos de",
    same_subject="tambien|otra vez|^y|^pero|^entonces|^en realidad|^por que|eso|lo mismo",
    looking_back="recuerdas|te acuerdas|recuerdame lo|recuerdame cual|dijimos|hablamos|decidimos|"
    "acordamos|comentamos|dijiste|dije|mencione|mencionaste|sugeriste|la ultima vez|el otro dia|"
    "la otra vez|nos quedamos ayer",
    resuming="sigue|sigamos|continua|continuemos|retoma|retomemos|dejamos|quedamos",
    filler="ahora al algo aqui bien buenas bueno buenos como con cual cuando del dias donde el "
    "ella entonces era es esa ese eso esta estan este esto favor gracias hace hacer hay haz hola "
    "las lo los mas mis muy necesito nos otra otro para pero perfecto podemos por porque puede "
    "puedes quiero se ser sigue sin sobre su sus tambien tengo tiene todo una uno vale vamos ya yo "
    "acuerdas recuerdame recuerdas",
)
JAPANESE = TopicCues(
    decision="に決め|と決め|決定し|に決定|ことにし|にしよう|にしましょう|にします|で行こう|でいこう|"
    "で行きま|でいきま|を採用|今後は",
    promise="約束し|約束す|ておきます|ておくね|ておくよ|までに送|までにや|までに終|までに提出|"
    "後でや|あとでや|やります|対応します|送ります",
    correction="訂正|間違えた|間違えまし|間違いで|間違ってい|ではなく|じゃなくて|^違う|^違います|^いや、|"
    "^やっぱり|^やはり|勘違い",
    unsure="決めていな|決めてな|決まっていな|かもしれ|ますか|ですか|しょうか|ようかな",
    new_subject="ところで|話は変わ|話変わ|別件|別の話|それはそうと|^次の話",
    same_subject="それ|その|^でも|^はい|^いいえ|^いや|^じゃあ|^では|^あと|^なぜ|^やっぱり|代わりに",
    looking_back="覚えて|思い出|っけ|前回|この前|以前|さっき|先日|話した|話しました|言った|言ってた|"
    "言いました|言っていた|決めた|決めました",
    resuming="続き|続け|どこまで",
    filler="お願 了解 確認 大丈 丈夫",
    spaced=False,
)
LANGUAGES = (ENGLISH, FRENCH, SPANISH, JAPANESE)
_PUNCTUATION = dict.fromkeys(map(ord, '.!?;:()[]{}"*_¿¡«»“”—–\t\r\n\u00a0'), " ")


def plain(text: str) -> str:
    """Text as the phrases are written, with a space on each side of every word."""
    words = fold(text).translate(_PUNCTUATION).replace("’", "'").replace(",", " , ").split()
    return f" {' '.join(words)} "


def has_cue(plain_text: str, cue: str, *, anywhere: bool = False) -> bool:
    """`cue` names a field of Language. `anywhere` frees the phrases tied to a sentence's start."""
    for phrase, opens in _phrases(cue, plain_text.isascii()):
        if phrase in plain_text and (anywhere or not opens or plain_text.find(phrase) <= 1):
            return True
    return False


def subject_words(text: str) -> set[str]:
    """The words that tell one subject from another, cut short so that their forms agree."""
    folded = fold(text).replace("’", "'")
    filler = _filler()
    words = {
        word.rpartition("'")[2] if word[1] == "'" else word
        for word in re.findall(r"[^\W\d_][^\W_]*'?[^\W_]+", folded)
        if word not in filler
    }
    if not folded.isascii():
        for run in [word for word in words if max(word) >= "\u3000"]:
            words.remove(run)
            # Hiragana is mostly grammar; the rest counts in pairs of characters.
            for piece in re.findall("[a-z]+|[^\x00-\u309f]+", run):
                pairs = (piece[i : i + 2] for i in range(len(piece) - 1))
                words.update([piece] if piece.isascii() else pairs)
    return {word.removesuffix("s")[:5] for word in words - filler if len(word) > 1}


@cache
def _phrases(cue: str, spaced_only: bool) -> list[tuple[str, bool]]:
    found = []
    for language in LANGUAGES:
        if language.spaced or not spaced_only:
            for phrase in getattr(language, cue).split("|"):
                words = phrase.removeprefix("^").replace(",", " ,")
                found.append((f" {words} " if language.spaced else words, phrase[0] == "^"))
    return found


@cache
def _filler() -> frozenset[str]:
    return frozenset(word for language in LANGUAGES for word in language.filler.split())
