"""How lasting statements are worded. A language is one table of patterns over folded text."""

import msgspec


class FactPatterns(msgspec.Struct, frozen=True):
    opening: str
    """Words that may come before a statement."""
    remember: str
    """An explicit request to keep something about the speaker."""
    lasting: tuple[str, ...]
    """The beginnings of statements about oneself, and of standing orders."""
    naming: str
    """Anywhere in a statement, is idle talk unless a name goes with it: "I live in fear"."""
    passing: str
    """Anywhere in a statement, ties it to the moment or to something just said."""
    continuing: str
    """After a comma, goes on with the statement. Any other clause is about the task."""
    asking: str
    """The beginning of a request that follows a statement in one sentence."""
    borrowed: str
    """Announces words that are not the user's own: a text to work on, a role to play."""


def _any(words: str) -> str:
    """Alternatives between commas, each ending at the end of a word."""
    return f"(?:{'|'.join(' '.join(word.split()) for word in words.split(','))})\\b"


_EN_AM = r"i(?:'?m| am|'ve been| have been) (?:(?:a|an|also|now|not|no longer|very|\w+ly) )*"
_EN_I = r"i (?:(?:\w+ly|also|now|much|do) )*"
_EN_AT_HAND = _any("""first, second, third, last, former, latter, other, new, old, idea, look,
    way, one, version, option, approach, design, result, plan, suggestion""")
_EN_VAGUE = _any("it, this, that, these, those, them, you, your, what, how, where, so, both")
_EN_VAGUE += "|" + _any("i, we, they, when, if, not, having, being, doing")
_EN_VAGUE += rf"|option|version|the (?:\w+ )?{_EN_AT_HAND}|[ab\d]\W*$"
_EN_VAGUE += "|(?:not )?to " + _any(
    "ask, say, bother, admit, be, wait, keep, leave, see, know, help"
)
_EN_ORDERS = """use, write, run, answer, reply, respond, prefer, add, include, put, keep, ask,
    commit, push, deploy, give, show, explain, check, call, book, suggest, recommend, format,
    name, indent, merge, test, pin, store, send, schedule, delete, edit, modify, touch,
    force, make, start, cite, sort, wrap, mock, rebase, squash, avoid, create, install,
    hard.?code, convert, end, sign, mention, assume, say, change, remove, list, share,
    follow"""
# "Always show a spinner" says what a program is to do, unlike "always show me the diff".
_EN_OF_A_PROGRAM = (
    _any("show, list, sort, send, store, convert, wrap, start, end") + "(?! me| your)"
)
_EN_LATELY = "(?:'ve|'ll| have)? " + _any(
    "already, just, will, did, didn'?t, haven'?t, was, \\w+ed, said, told, want"
)
_EN_TRADES = """engineer, developer, programmer, designer, nurse, doctor, teacher, student,
    lawyer, scientist, researcher, manager, writer, analyst, architect, accountant, consultant,
    freelancer, professor, pharmacist, journalist, photographer, translator, chef, founder,
    dad, mom, mum, father, mother, parent, dentist, electrician, musician, librarian, pilot,
    farmer, sysadmin"""
_EN_KIN = """wife, husband, partner, son, daughter, kids?, children, girlfriend, boyfriend,
    dog, cat, mother, mom, mum, father, dad, sister, brother, twins"""

ENGLISH = FactPatterns(
    opening=_any("""by the way, btw, fyi, also, and, but, oh, ok, okay, well, actually, so, hi,
        hey, hello, please, just so you know, for context, for the record,
        for future reference, note, note that, in general, generally, personally, as a rule,
        one more thing, heads up, thanks, no, yes, correction, update, these days, nowadays,
        at work, at home, important"""),
    remember=r"(?:remember|keep in mind|bear in mind|don'?t forget|do not forget)"
    rf"(?: this)?(?::| that) (?:i\b(?!{_EN_LATELY})|my |our "
    r"|we (?:always|never|only|use|deploy|don'?t)\b)"
    # "Remember" itself asks for it, whoever it is about; "keep in mind" is more often a caution.
    r"|remember(?: this)?(?::| that) (?!(?:i|you|we)\b|.*\b(?:can|may|might|could|still|yet)\b)",
    lasting=(
        _EN_AM
        + _any("""allergic, \\w+.intolerant, intolerant, vegetarian, vegan, pescatarian,
            diabetic, co?eliac, colou?r.?blind, (?:left|right).handed, dyslexic, deaf,
            hard of hearing, autistic, pregnant, married, retired, (?:gluten|dairy).free,
            muslim, jewish, based in, \\d+ years old, fluent in, native \\w+ speaker,
            training for (?:an?|the|my), saving (?:up )?(?:for an?|to buy),
            (?:learning|studying) (?!the\\b|an?\\b|as\\b|so\\b|more|how|why|what|your|lots)\\w+,
            (?:afraid|scared) of (?:flying|(?!\\w+ing|th)\\w+), originally from,
            moving to (?!the|an?\\b|step)\\w+"""),
        _EN_AM + rf"an? (?:[\w-]+ ){{0,3}}{_any(_EN_TRADES)}",
        # "I like" and "I love" are too often about the work at hand, in any language.
        _EN_I
        + r"(?:don'?t |do not |no longer )?(?:really )?"
        + r"(?:prefer|hate|dislike|can'?t stand)"
        + r"(?!.*(?:,| (?:the|his|her|better|there)\b)|(?<!prefer) to )"
        + rf" (?!{_EN_VAGUE})\w",
        _EN_I
        + r"(?!.* (?:the|into)\b)"
        + r"(?:always|never|usually|normally|only|mostly) "
        + _any(f"""{_EN_ORDERS}, fly, eat, drink, take, work, travel, drive, buy, cook, wear,
            stay, go, code, pay, read, sit, order, wake"""),
        _EN_I
        + r"(?!.* the\b)(?:don'?t|do not|can'?t|cannot|no longer) "
        + _any(
            """eat, drink, drive, smoke, own an? (?:car|tv), swim, fly, speak,
            work (?:on )?(?:\\w+days|weekends)"""
        ),
        _EN_I + _any("fly (?:aisle|window|economy|business)"),
        _EN_I
        + _any("""live (?:in|near|with|alone), work (?:at|for|as|from home|remotely|nights), speak,
            own an?, drive an?, grew up, was born, (?:just )?moved to,
            eat (?:meat|fish) (?:now|again), keep (?:kosher|halal), use a wheelchair"""),
        _EN_I
        + r"have (?:an? |\d+ |two |three |four )?(?:[\w-]+ ){0,3}"
        + _any("""allergy, allergies, intolerance, diabetes, asthma, adhd, dyslexia, co?eliac,
            kids, son, sons, daughters?, dogs?, cats?, twins""")
        + r"(?! (?!and|but|who|named|called|aged|to|at|so)\w)",
        rf"(?:{_EN_I}|we (?:all |only |always |never )?)(?:use|deploy (?:with|to|on|via)|host on"
        rf"|code in) (?!{_EN_VAGUE}|the |an? |`|.* and \S+ \S+ \S|.*where\b)\w",
        r"(?:my|our) (?:team|company) (?:only |always |never )?(?:uses|deploys|works|prefers)\b",
        r"my name is [\w-]+(?: (?!in|on|at)[\w-]+)?(?:[,.!]|$| and )",
        r"my (?:birthday|time ?zone|native language|pronouns|blood type|favou?rite [\w ]{2,25}"
        r"|preferred [\w ]{2,25}|(?:main|default) (?:editor|shell)|(?:long.term |life )?(?:dream"
        r"|ambition)|long.term goal|goal (?:for |this |next )[\w ]{2,15}) (?:is|are) \w",
        r"my goal is to .*\b(?:years?|20\d\d|someday|marathon)\b",
        rf"my {_any(_EN_KIN)}(?:'s (?:name|birthday) is| (?:\w+ )?(?:is|are) (?:called"
        rf"|named|allergic"
        r"|vegan|vegetarian|diabetic|\d)| has an? \w+ allergy)",
        r"(?:you can )?call me (?!when|if|back|at|later|tomorrow|crazy|an? )\w+",
        rf"(?:you (?:should|must) |i want you to )?(?:always|never|don'?t ever) "
        rf"(?!give up|.* (?:if|while|when the)\b|{_EN_OF_A_PROGRAM}){_any(_EN_ORDERS)}",
        r"i(?:'d| would) rather .*\b(?:in general|as a rule)\b",
        rf"as an? (?:[\w-]+ )?(?:vegan|vegetarian|diabetic|{_any(_EN_TRADES)}),? i\b",
        r"(?:from now on|going forward(?! with)|in (?:the )?future,)\W+\w+ \w+",
    ),
    naming=r"\b(?:i|we|i'?m|am) (?:also |just |now )?"
    + _any("(?:live|based) in, learning, studying, mov(?:ed|ing) to, speak, use"),
    passing=r"\b"
    + _any("""today, tonight, tomorrow, yesterday, right now, for now, at the moment, here,
        just kidding, jk, above, below, it, this(?! year), these(?! days), those, them, yet, so far,
        that(?<!remember that)(?<!mind that)(?<!forget that)(?<!note that), still,
        (?:i|we) (?:need|have) to, lol, error, exception, timeout, fail(?:s|ed|ing), breaks, broken,
        (?:but|and) (?:the|now|nothing|(?:i |we )?(?:get|got|keep)|i'm getting)"""),
    continuing=_any("so, not, no, never, ever, and, or, but, which, please, i"),
    asking=_any("""can you, could you, would you, will you, what, which, where, how, any,
        is there, are there, do you, should i, can i, please, suggest, recommend, find,
        give me, help me"""),
    borrowed="^"
    + _any("put, turn, draft, fill, seed, insert, polish, improve, shorten")
    + r"|\b"
    + _any("""translate, proofread, rewrite, rephrase, summari[sz]e, pretend, role.?play,
        imagine, act as, you are an?, in character,
        (?<!\\bi )(?<!you )(?:wrote|writes|says|said|texted|sent),
        th(?:is|ese) (?:copy|text|sentences?|e?.?mail|message|notes), bio, profile, testimonials?,
        paragraphs?, letter, essay, resume, cv, interview, survey, transcript, dialogue,
        write (?:me )?an? (?:\\w+ )?(?:story|poem|letter|bio|post|monologue|email),
        (?:fix|check|correct) (?:the|my) (?:grammar|spelling),
        here(?:'s| is) (?:the|an?|what|his|her|their), forwarded, pasted?, samples?, dummy,
        placeholder, fixtures?, (?:use|take|with|put|add) (?:this|these), below, the following,
        (?:my|a|the) (?:character|persona|protagonist),
        (?:review|e?.?mail|message|comment|post|letter|note|reply|feedback) (?:from|by)"""),
)

_FR_VAGUE = _any("ton, ta, tes, votre") + r"|les \w+ (?:du|de la) "
_FR_VAGUE += "|(?:l[ae] |les |l')" + _any("""idee, option, autres?, premier\\w*, deuxieme,
    second\\w*, dernier\\w*, nouve\\w+, ancien\\w*, rendu, resultats?, couleurs?, versions?,
    noms?, boutons?, icones?, marges?""")
_FR_ORDERS = """utilise, reponde?, ecri(?:ve)?, ajoute, met(?:te)?, lance, demande, propose,
    pousse, fai(?:te)?, donne, garde, reserve, explique, verifie, supprime, modifie, deploie,
    indique"""
_FR_ORDER = f"(?:{_any(_FR_ORDERS)[:-2]})[sz]?(?:-moi)?"

FRENCH = FactPatterns(
    opening=_any("""au fait, pour info, d'ailleurs, et, mais, aussi, bonjour, salut, merci,
        en fait, en general, personnellement, perso, moi, sache que, note que, attention,
        s'il te plait"""),
    remember=r"(?:souviens.toi|souvenez.vous|rappelle.toi|rappelez.vous|retiens|retenez"
    r"|n'oubliez? pas)(?: bien)?(?: ?:| que) (?:je |j'|mon |ma |mes |notre |nos )"
    r"|(?:souviens.toi|rappelle.toi|retiens)(?: bien)?(?: ?:| que) (?:les? |la |l')",
    lasting=(
        r"je (?:suis|ne suis (?:plus|pas)) (?:aussi |tres |devenue? )?"
        + _any("""allergique, intolerante?, vegetarien(?:ne)?, vegetalien(?:ne)?, vegane?,
            diabetique, daltonien(?:ne)?, gauchere?, dyslexique, enceinte, mariee?, retraitee?,
            c[o]?eliaque, developpeu\\w+, ingenieure?, infirmiere?, medecin, enseignante?,
            prof\\w*, etudiante?, avocate?, architecte, comptable, chercheu\\w+, journaliste,
            nee? (?:a|en|le)"""),
        # Only a plural or a comparison tells a kind from the thing at hand.
        r"je (?:prefere|deteste|ne supporte pas) (?:vraiment )?"
        rf"(?!{_FR_VAGUE}|.* qu[e'])(?:les |(?:l[ae] |l')\w+ (?:au |aux |a l))",
        r"(?:j'habite|je vis (?:a|en|au)|je travaille (?:chez|comme|a distance|de nuit)"
        r"|je m'appelle"
        r"|j'ai demenage|j'apprends(?! qu| a l'instant)|je m'entraine pour"
        r"|j'economise pour|appelle.moi|tutoie.moi)\b",
        r"je ne (?:peux (?:pas|plus) )?(?:mange|boi|condui|fume)\w* (?:pas|plus|jamais|de|d')",
        r"(?:je |j'|on |nous )(?:utilis|prend|pren|voyag|deploi|deploy|travaill|ecri"
        r"|boi)\w* toujours",
        r"(?:j'utilise|on utilise|nous utilisons|on deploie|nous deployons) "
        rf"(?!{_FR_VAGUE}|l[ae] )\w",
        r"j'ai (?:\d+ ans|(?:une?|deux|trois|\d) (?:allergie|enfants?|filles?|fils"
        r"|chiens?|chats?))\b",
        r"(?:mon|ma) (?:\w+ (?:preferee?|favorite?)|anniversaire|objectif|reve|fuseau horaire)"
        r"(?: [\w']+){0,3},? (?:c')?est\b",
        r"(?:mon|ma) (?:femme|mari|fils|fille|chien|chat|compagne?|compagnon) "
        r"(?:s'appelle|est (?:allergique|veg))",
        rf"{_FR_ORDER} toujours\b|toujours \w+(?:er|re|ir) |(?:ne |n')(?:me )?{_FR_ORDER} jamais\b",
        r"ne jamais \w+|(?:desormais|dorenavant|a partir de maintenant|a l'avenir)\W+\w+\W\w+",
    ),
    naming=r"\b" + _any("j'utilise(?! toujours), on utilise(?! toujours), nous utilisons"),
    passing=r"\b"
    + _any("""aujourd'hui, ce soir, ce matin, demain, hier, pour l'instant, pour le moment,
        ici, ca, cela, cet, cette(?! annee), ces, ce (?!qu)\\w+, je plaisante, erreur, plante,
        je dois, d'abord,
        (?:et|mais) (?:ca|cela|le|la|il|rien)"""),
    continuing=_any("donc, pas, jamais, et, mais, c'est"),
    asking=_any("""peux.tu, pouvez.vous, tu peux, que, quel(?:le)?s?, comment, est.ce, as.tu,
        tu as, propose, trouve, donne.moi, aide.moi"""),
    borrowed=r"\b"
    + _any("""tradui(?:s|re|sez), corrigez? (?:ce|cette|mon|ma|l'orthographe), reformulez?,
        resumez? (?:ce|cet|cette), imaginez?, joue le role, fais comme si, (?:a|m'a) ecrit,
        voici (?:le|la|un|une), ci.dessous, ce (?:texte|message|mail|paragraphe),
        (?:dit|envoye) (?:ca|ceci)"""),
)

_ES_VAGUE = _any("tu, tus, como, lo") + r"|l[oa]s \w+ (?:del|de la) "
_ES_VAGUE += "|(?:el|la|los|las) " + _any("""idea, opcion, otr[oa]s?, primer\\w*, segund\\w+,
    ultim\\w+, nuev\\w+, anterior\\w*, resultados?, colore?s?, version\\w*, nombres?,
    boton(?:es)?, iconos?, margen\\w*""")
_ES_ORDERS = """usa, utiliza, responde(?:me)?, contesta(?:me)?, escribe, anade, pon, ejecuta,
    incluye, pregunta(?:me)?, dame, haz, explica, reserva, muestra(?:me)?, comprueba,
    habla(?:me)?"""

SPANISH = FactPatterns(
    opening=_any("""por cierto, ademas, y, pero, hola, gracias, bueno, en general,
        personalmente, ojo, para que lo sepas, por favor, en realidad, ahora, yo, a mi"""),
    remember=r"(?:recuerda|recuerde|acuerdate de|no olvides|ten en cuenta|ten presente)"
    r"(?::| que) (?:yo |mis? |nuestr[oa]s? |(?:no |siempre |nunca |solo )?"
    + _any("soy, vivo, trabajo, tengo(?! que), uso, prefiero, como, usamos, me gustan?")
    + ")|recuerda(?::| que) (?:el|las?|los) ",
    lasting=(
        r"(?:ya no |no )?soy (?:muy |una? )?"
        + _any("""alergic[oa], intolerante, vegetarian[oa], vegan[oa], diabetic[oa],
            celiac[oa], daltonic[oa], zurd[oa], dislexic[oa], desarrollador\\w*,
            programador\\w*, ingenier[oa], enfermer[oa], medic[oa], profesora?, maestr[oa],
            estudiante, abogad[oa], arquitect[oa], disenadora?, periodista, madre, padre"""),
        rf"(?:prefiero|odio|detesto|no soporto) (?!{_ES_VAGUE}|.* que )"
        r"(?:l[oa]s |(?:el|la) \w+ al? )",
        r"(?:vivo en(?! (?:el|la|este|una?) )|trabajo (?:como|de(?! l[ao]| el)|para|desde)"
        r"|me llamo|mi nombre es|llamame"
        r"|me (?:mude|he mudado)"
        r"|naci en|estoy (?:aprendiendo|ahorrando|entrenando|embarazada|casad[oa]|jubilad[oa]))\b",
        r"(?:ya no|no|nunca) (?:como|bebo|conduzco|fumo|puedo (?:comer|beber))\b",
        r"(?:siempre|nunca|normalmente) (?:uso|usamos|viajo|vuelo|trabajo|escribo|pido"
        r"|desplegamos)\b",
        rf"(?:usamos|utilizamos|utilizo|desplegamos) (?!{_ES_VAGUE}|el |la )\w",
        r"tengo (?:\d+ anos|(?:una? |dos |tres |\d )?(?:alergia|hij[oa]s?|perr[oa]s?|gat[oa]s?|asma"
        r"|diabetes|intolerancia))\b",
        r"mi (?:\w+ (?:favorit|preferid)[oa]|cumpleanos|objetivo|meta|sueno|zona horaria)"
        r"(?: \w+){0,3} es\b",
        r"mi (?:mujer|esposa|marido|esposo|pareja|hij[oa]|perr[oa]|gat[oa]) (?:se llama"
        r"|es (?:alerg|veg))",
        rf"siempre {_any(_ES_ORDERS)}|{_any(_ES_ORDERS)} siempre\b",
        r"nunca (?:me )?"
        + _any("uses, utilices, hagas, escribas, pongas, subas, borres, respondas, recomiendes"),
        r"(?:a partir de ahora|de ahora en adelante)\W+\w+ \w+",
    ),
    naming=r"(?<!siempre )(?<!nunca )\b" + _any("usamos, utilizamos, utilizo"),
    passing=r"\b"
    + _any("""hoy, est[oa]s?(?! en\\b), este(?! ano), es[aeo]s?, asi, sino, luego, error,
        falla, ayer,
        por ahora, de momento, ahora mismo, aqui, es broma,
        (?:y|pero) (?:me da|me sale|falla|no funciona|el|la)"""),
    continuing=_any("asi que, no, nunca, y, pero, por favor"),
    asking="¿|" + _any("puedes, podrias, dame, ayudame, recomiendame, busca, sugiere"),
    borrowed=r"\b"
    + _any("""traduce, traducir, corrige (?:este|esta|mi|la), reescribe, resume (?:este|esta),
        imagina, finge, actua como, (?:me )?escribio, aqui (?:esta|tienes), a continuacion,
        (?:el|lo) siguiente, este (?:texto|mensaje|correo|parrafo),
        (?:dice|dijo|mando|envio) esto"""),
)

_JA_END = r"(?:なん)?(?:です|だ|である|でした)?(?:よ|ね)?\W*$"
_JA_PLEASE = r"(?:ください|下さい|ほしい|欲しい|ね)?(?:です)?\W*$"

JAPANESE = FactPatterns(
    opening="ちなみに|ところで|あと|それと|実は|こんにちは",
    remember=r".{4,}(?:覚えて(?:おいて|いて)?|覚えといて)" + _JA_PLEASE + "|覚えておいて.{6,}",
    lasting=(
        r".*アレルギー(?:が(?:あります|ある)|持ち|を持っています)?" + _JA_END,
        r".*(?:ベジタリアン|[ビヴ]ィ?ーガン|菜食主義者?|左利き|糖尿病|乳糖不耐症)" + _JA_END,
        r".+(?:が|は)(?:一番|とても)?(?:大好き|大?嫌い|苦手)" + _JA_END,
        r"(?:私|僕|俺)は.+(?:好き|好み)(?:ではありません|じゃない)?" + _JA_END,
        r".+(?:に住んで|で働いて|に勤めて|として働いて|を勉強して|を目指して|を飼って)い?(?:ます|る)"
        + _JA_END,
        r".+(?:に引っ越しました|と申します|を好みます|(?:食べ(?:られ|れ)?|飲[みめ])(?:ません|ない))"
        + _JA_END,
        r"(?:(?:私|僕|妻|夫|息子|娘|犬|猫|今年)の)(?:名前|誕生日|目標|夢)は.+|(?:夢|誕生日)は.+",
        r"(?:私|僕)は.*(?:エンジニア|看護師|教師|学生|医師|医者|デザイナー|弁護士|研究者|歳|派)"
        + _JA_END,
        r".*(?:いつも|普段).+(?:を使って|を選んで)い?ます\W*$",
        r".*(?:(?:常に|いつも(?![の通]|ありがと|.*、)|は必ず|今後は?|これからは).+(?:[てで]|こと)|絶対に.+ないで)"
        + _JA_PLEASE,
        r".+と呼んで" + _JA_PLEASE,
    ),
    naming="(?!)",
    # Of likes, homes and jobs, any subject but the speaker's own is someone or something else.
    passing="^(?!私|僕|俺|自分|今|普段|実は|[^は]*(?:のが|で|に)は).{1,12}は.*(?:が大?(?:好き|嫌い|苦手)|働いて|住んで)"
    "|前の|さっき|[番つ]目の|最[初後]の|(?:案|デザイン|色|名前|レイアウト|感じ)が|(?:方|ほう)が好"
    "|エラー|今日|今夜|今晩|明日|昨日|今回|今は|とりあえず|ここ|[こそあ]の|[こそあ]れ[がはを]|っち|冗談|そうです",
    continuing="(?!)",
    asking="何か|おすすめ|どう",
    borrowed="翻訳|英訳|訳して|添削|要約して|校正|なりきって|演じて|のふりを|次の文|以下の",
)

LANGUAGES = (ENGLISH, FRENCH, SPANISH, JAPANESE)
