"""French word lists. schema.py describes the fields."""

from indexing.text.languages.schema import (
    FactPatterns,
    FactWords,
    Language,
    QueryWords,
    RankingCues,
    TopicCues,
    any_of,
)
from indexing.text.languages.time_words import (
    AFTERNOON,
    AUTUMN,
    COMMON_WORD,
    EARLY,
    EVENING,
    FEW,
    HOMOGRAPH,
    LATE,
    MID,
    MORNING,
    NEEDS_BREAK,
    NEEDS_CUE,
    NIGHT,
    ONLY_ALONE,
    ONLY_AS_PART,
    SPRING,
    SUMMER,
    WINTER,
    TimeUnit,
    TimeWords,
    series,
)

_TIME_WORDS = TimeWords(
    words={
        "spelled": series(
            "un|une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze"
            " quinze seize"
        )
        | series(
            "vingt trente quarante cinquante soixante septante quatre-vingt|quatre-vingts nonante",
            20,
            10,
        ),
        "scale": {100: "cent|cents", 1000: "mille|mil"},
        "nth": series(
            "premier|première|premiers|premières|unième deuxième|second|seconde troisième quatrième"
            " cinquième sixième septième huitième neuvième dixième onzième douzième treizième"
            " quatorzième quinzième seizième"
        )
        | series("vingtième trentième quarantième cinquantième soixantième", 20, 10),
        "nth_mark": "er|re|ère|e|ème",
        "plus": "et|-et-",
        "count": {FEW: "quelques|plusieurs"},
        "number": "numéro|no.",
        "month": series(
            "janvier|janv.|jan. février|févr.|fév. mars avril|avr. mai juin juillet|juil.|juill."
            " août septembre|sept.|sep. octobre|oct. novembre|nov. décembre|déc."
        ),
        "weekday": series(
            "lundi|lun. mardi|mar. mercredi|mer. jeudi|jeu. vendredi|ven. samedi|sam. dimanche"
            "|dim.",
            0,
        ),
        "weekend": "week-end|weekend|week-ends",
        "season": {
            WINTER: "hiver",
            SPRING: "printemps",
            SUMMER: "été|l'été|en été",
            AUTUMN: "automne",
        },
        "part": {
            MORNING: "matin|matinée",
            AFTERNOON: "après-midi|aprèm",
            EVENING: "soir|soirée",
            NIGHT: "nuit|nuits|cette nuit",
        },
        "noon": {12: "midi", 24: "minuit"},
        "now": "maintenant|présent",
        "unit": {
            TimeUnit.SECOND: "seconde|secondes",
            TimeUnit.MINUTE: "minute|minutes|min|mn",
            TimeUnit.HOUR: "heure|heures|h",
            TimeUnit.DAY: "jour|jours|journée|j",
            TimeUnit.WEEK: "semaine|semaines",
            TimeUnit.MONTH: "mois",
            TimeUnit.QUARTER: "trimestre|trimestres",
            TimeUnit.HALF_YEAR: "semestre|semestres",
            TimeUnit.YEAR: "an|ans|année|années",
        },
        "division": {TimeUnit.QUARTER: "t"},
        "hour_mark": "h|heure|heures",
        "minutes": {30: "et demie", 15: "et quart", -15: "moins le quart"},
        "shifted": {
            (TimeUnit.DAY, 0): "aujourd'hui|aujourdhui|aujourd hui",
            (TimeUnit.DAY, -1): "hier",
            (TimeUnit.DAY, -2): "avant-hier",
            (TimeUnit.DAY, -3): "avant-avant-hier",
            (TimeUnit.DAY, 1): "demain",
            (TimeUnit.DAY, 2): "après-demain",
        },
        "recent": {
            (3, 3, TimeUnit.HOUR): "tout à l'heure",
            (1, 1, TimeUnit.HOUR): "à l'instant",
            (5, 5, TimeUnit.DAY): "ces derniers jours|ces jours-ci",
            (2, 2, TimeUnit.WEEK): "l'autre jour",
        },
        "duration": {
            (30, 30, TimeUnit.MINUTE): "une demi-heure",
            (15, 15, TimeUnit.MINUTE): "un quart d'heure",
        },
        "sessions": {
            -1: "la dernière fois|la fois précédente|la fois passée",
            -2: "l'avant-dernière fois",
        },
        "this": "ce|cet|cette",
        "this_after": "en cours|actuel|actuelle|courant|courante|-ci",
        "past": "dernier|dernière|derniers|dernières",
        "last": "précédent|précédente|ce dernier",
        "last_after": "dernier|dernière|passé|passée|précédent|précédente|d'avant",
        "past_after": "derniers|dernières|passés|passées|précédents|précédentes",
        "next": "prochain|prochaine",
        "next_after": "prochain|prochaine|suivant|suivante",
        "nth_back": {-2: "avant-dernier|avant-dernière"},
        "ago_first": "il y a|il ya|y a|voilà",
        "earlier": "plus tôt",
        "earlier_last": "plus tôt",
        "to_date": "à ce jour",
        "final": "dernier|dernière",
        "half": "moitié|quinzaine",
        "portion": {EARLY: "début|tôt", MID: "mi|milieu", LATE: "fin|tard"},
        "direction": {-1: "avant|précédant", 1: "après|suivant"},
        "from": "de|du|d'",
        "to": "à|au|jusqu'à|jusqu'au|jusqu'en",
        "between": "entre",
        "and": "et",
        "or": "ou",
        "since": "depuis|dès|à partir de|à partir du|à partir d'",
        "until": "jusqu'à|jusqu'au|jusqu'en",
        "session": "session|sessions|conversation|conversations|discussion|discussions|séance"
        "|séances|échange|échanges",
        "our": "notre|nos|ma|mon|mes|ces",
        "not": "pas",
        "but": "mais",
        "one_before": "celle d'avant|celui d'avant|la précédente|le précédent",
        "the": "le|la|les|l'|ces",
        "of": "de|du|d'|des",
        "in": "en|au|dans|pendant|durant",
        "at": "à",
        "around": "vers",
        "about": "environ|à peu près",
        "cue": "lors de|lors du|au cours de|au cours des|au cours du|courant",
        "recalling": "a-t-on|avons-nous|ai-je|as-tu|on a fait|on a dit",
        "break": "je|j'|tu|il|elle|on|nous|vous|ils|que|qu'|quand|qui|quoi|sur|à propos|au sujet"
        "|et|ou|mais|le|la|les|l'|avec|pour",
        "noun": "lignes|octets|fichiers|fois|utilisateurs|tasse|litre|euros|utilisateur",
        "every": "chaque|tous les|toutes les",
        "idiom": "mardi gras|vendredi saint|la dernière fois que|la dernière fois qu'|pour la"
        " dernière fois|dernière minute|à jour|a été",
        "rival": "ist|sind|der|die|das|den|dem|und|nicht|ein|eine|ich|wir|bitte|mit|wie|gibt|steht"
        "|kommt|klicken|fehler|auch|noch|het|een|niet|ik|zijn|staat|klik|van",
    },
    ambiguous={
        NEEDS_CUE: "avril|mai|janv.|jan.|févr.|fév.|avr.|juil.|juill.|sep.|oct.|nov.|déc.",
        NEEDS_CUE | COMMON_WORD: "mars|sept.",
        ONLY_AS_PART | COMMON_WORD: "lun.|mar.|mer.|jeu.|ven.|sam.|dim.",
        NEEDS_CUE | NEEDS_BREAK: "week-end|weekend|hiver|printemps|l'été|automne",
        NEEDS_BREAK: "en été",
        ONLY_ALONE: "matin|matinée|après-midi|aprèm|soir|soirée|nuit|minuit",
        ONLY_ALONE | COMMON_WORD: "midi",
        HOMOGRAPH: "hier",
        ONLY_AS_PART: "maintenant|présent|été|nuits|week-ends",
    },
)

_QUERY_WORDS = QueryWords(
    opening="quoi quand comment pourquoi quel quelle quels quelles qu souviens souvenez rappelle "
    "rappelles combien",
    function="""a ai as au aux avait avais avec avez avions avons c ca ce ces cet cette combien
        comment d dans de des dont du elle elles en es est et etait ete il ils j je l la le les leur
        leurs lors lui m ma mais me mes moi mon n ne nos notre nous on ont ou par pas pendant peux
        pour pourquoi propos qu quand que quel quelle quelles quels qui quoi s sa se ses son sont
        sujet sur t ta te tes toi ton tu un une vos votre vous y""",
    asking="""dit dis dire disait parle parler parlait parlions discute discuter souviens souvenez
        souvenir rappelle rappelles rappelez mentionne evoque raconte""",
    framing="conversation conversations discussion session chose choses fait passe montre",
    about="sur propos sujet",
    stock="""montre-moi montre+moi rappelle-moi donne-moi reprends+ou reprends+la+ou reprenons+ou
        reprenons+la+ou on+en+etait en+etions on+s+est+arrete on+s+est+arretes""",
    clitics="s t d m l j n c qu",
    articles="le la les de du",
)

_RANKING_CUES = RankingCues(
    first_person="je j mon nous",
    time_words="hier demain semaine mois dernier derniere",
    asks_when="quand",
)

_TOPIC_CUES = TopicCues(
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
    catching_up="en etions|on en etait|en etait-on|en etais-je|on s'est arrete|on s'etait arrete|"
    "nous sommes arretes",
    as_before="comme on a fait|comme on l'a fait|comme nous avons fait|comme tu as fait|"
    "comme la derniere fois|de la meme facon|de la meme maniere|comment on a|comment avons-nous",
    instruction="pas|jamais|toujours|plutot|sans|seulement|uniquement|il faut|doit|^utilise|"
    "^arrete|^evite|^garde|^non|je veux|je prefere",
    request="^peux-tu|^tu peux|^pourrais-tu|^pouvez-vous|s'il te plait|s'il vous plait",
    unresolved="toujours|encore|marche pas|fonctionne pas|meme erreur|annule|plutot|^non|essaie",
    resuming="reprends|reprenons|continue|continuons|en etions|en etait|arretes",
    conjunctions="mais",
    filler="alors au aussi autre aux avec avoir bien bon bonjour c'est ca ce cela ces cette comme "
    "comment d'accord dans de des dois donc du elle en encore est et etre faire fais fait faut il "
    "ils j'ai je la le les leur maintenant mais merci mes moi mon ne non nos notre nous on ou oui "
    "par parfait pas peut peux plait plus pour pourquoi qu'est quand que quel quelle qui quoi "
    "salut ses si son sont suis super sur tes toi ton tous tout tres tu un une va vais vas veux "
    "votre vous rappelle rappelles souvenez souviens",
)

_FACT_WORDS = FactWords(
    stop_words="je j moi mon ma mes nous notre tu te toi vous le la les l un une des du de et en"
    " au aux que qu ce c est suis ai tres vraiment aussi pour avec dans sur souviens "
    "rappelle retiens pas",
    negations="ne n jamais sans",
    synonyms={"like": "aime adore prefere", "live": "habite vis demenage"},
    common_terms="toujours",
)


def _fact_patterns() -> FactPatterns:
    vague = any_of("ton, ta, tes, votre") + r"|les \w+ (?:du|de la) "
    vague += "|(?:l[ae] |les |l')" + any_of("""idee, option, autres?, premier\\w*, deuxieme,
        second\\w*, dernier\\w*, nouve\\w+, ancien\\w*, rendu, resultats?, couleurs?, versions?,
        noms?, boutons?, icones?, marges?""")
    orders = """utilise, reponde?, ecri(?:ve)?, ajoute, met(?:te)?, lance, demande, propose,
        pousse, fai(?:te)?, donne, garde, reserve, explique, verifie, supprime, modifie, deploie,
        indique"""
    order = f"(?:{any_of(orders)[:-2]})[sz]?(?:-moi)?"

    return FactPatterns(
        lead_in=any_of("""au fait, pour info, d'ailleurs, et, mais, aussi, bonjour, salut, merci,
            en fait, en general, personnellement, perso, moi, sache que, note que, attention,
            s'il te plait"""),
        remember=r"(?:souviens.toi|souvenez.vous|rappelle.toi|rappelez.vous|retiens|retenez"
        r"|n'oubliez? pas)(?: bien)?(?: ?:| que) (?:je |j'|mon |ma |mes |notre |nos )"
        r"|(?:souviens.toi|rappelle.toi|retiens)(?: bien)?(?: ?:| que) (?:les? |la |l')",
        lasting=(
            r"je (?:suis|ne suis (?:plus|pas)) (?:aussi |tres |devenue? )?"
            + any_of("""allergique, intolerante?, vegetarien(?:ne)?, vegetalien(?:ne)?, vegane?,
                diabetique, daltonien(?:ne)?, gauchere?, dyslexique, enceinte, mariee?, retraitee?,
                c[o]?eliaque, developpeu\\w+, ingenieure?, infirmiere?, medecin, enseignante?,
                prof\\w*, etudiante?, avocate?, architecte, comptable, chercheu\\w+, journaliste,
                nee? (?:a|en|le)"""),
            # Only a plural or a comparison tells a kind from the thing at hand.
            r"je (?:prefere|deteste|ne supporte pas) (?:vraiment )?"
            rf"(?!{vague}|.* qu[e'])(?:les |(?:l[ae] |l')\w+ (?:au |aux |a l))",
            r"(?:j'habite|je vis (?:a|en|au)|je travaille (?:chez|comme|a distance|de nuit)"
            r"|je m'appelle"
            r"|j'ai demenage|j'apprends(?! qu| a l'instant)|je m'entraine pour"
            r"|j'economise pour|appelle.moi|tutoie.moi)\b",
            r"je ne (?:peux (?:pas|plus) )?(?:mange|boi|condui|fume)\w* (?:pas|plus|jamais|de|d')",
            r"(?:je |j'|on |nous )(?:utilis|prend|pren|voyag|deploi|deploy|travaill|ecri"
            r"|boi)\w* toujours",
            r"(?:j'utilise|on utilise|nous utilisons|on deploie|nous deployons) "
            rf"(?!{vague}|l[ae] )\w",
            r"j'ai (?:\d+ ans|(?:une?|deux|trois|\d) (?:allergie|enfants?|filles?|fils"
            r"|chiens?|chats?))\b",
            r"(?:mon|ma) (?:\w+ (?:preferee?|favorite?)|anniversaire|objectif|reve|fuseau horaire)"
            r"(?: [\w']+){0,3},? (?:c')?est\b",
            r"(?:mon|ma) (?:femme|mari|fils|fille|chien|chat|compagne?|compagnon) "
            r"(?:s'appelle|est (?:allergique|veg))",
            rf"{order} toujours\b|toujours \w+(?:er|re|ir) |(?:ne |n')(?:me )?{order} jamais\b",
            r"ne jamais \w+|(?:desormais|dorenavant|a partir de maintenant|a l'avenir)\W+\w+\W\w+",
        ),
        needs_name=r"\b"
        + any_of("j'utilise(?! toujours), on utilise(?! toujours), nous utilisons"),
        transient=r"\b"
        + any_of("""aujourd'hui, ce soir, ce matin, demain, hier, pour l'instant, pour le moment,
            ici, ca, cela, cet, cette(?! annee), ces, ce (?!qu)\\w+, je plaisante, erreur, plante,
            je dois, d'abord,
            (?:et|mais) (?:ca|cela|le|la|il|rien)"""),
        continuation=any_of("donc, pas, jamais, et, mais, c'est"),
        request=any_of("""peux.tu, pouvez.vous, tu peux, que, quel(?:le)?s?, comment, est.ce, as.tu,
            tu as, propose, trouve, donne.moi, aide.moi"""),
        third_party=r"\b"
        + any_of("""tradui(?:s|re|sez), corrigez? (?:ce|cette|mon|ma|l'orthographe), reformulez?,
            resumez? (?:ce|cet|cette), imaginez?, joue le role, fais comme si, (?:a|m'a) ecrit,
            voici (?:le|la|un|une), ci.dessous, ce (?:texte|message|mail|paragraphe),
            (?:dit|envoye) (?:ca|ceci)"""),
        constraint=r"allerg|intoleran|\b(vegan|vegetari|vegetali|celiaqu|diabet|daltoni)"
        r"|\b(jamais|dois|doit|peux pas|ne (mange|bois))\b",
        goal=r"\b(objectif|mon but|apprends|m.entraine)\b",
        preference=r"\b(prefer\w*|aime|adore|deteste|toujours|desormais)\b",
        letter_opening=r"(?:de|objet) ?:|(?:cher|chère) \w",
        personal=r"\b(?:je|moi|mon|ma|mes|reponds)\b|\bj'",
        self_introduction="retiens|sur moi|de moi",
    )


LANGUAGE = Language(
    code="fr",
    time_words=_TIME_WORDS,
    query_words=_QUERY_WORDS,
    ranking_cues=_RANKING_CUES,
    topic_cues=_TOPIC_CUES,
    fact_words=_FACT_WORDS,
    fact_patterns=_fact_patterns,
)
