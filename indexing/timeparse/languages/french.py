"""French."""

from indexing.timeparse.ambiguity import ALONE, BREAK, CUE, HOMOGRAPH, NEVER, WORD
from indexing.timeparse.languages.table import (
    AFTERNOON,
    AUTUMN,
    EARLY,
    EVENING,
    FEW,
    LATE,
    MID,
    MORNING,
    NIGHT,
    SPRING,
    SUMMER,
    WINTER,
    TimeWords,
    series,
)
from indexing.timeparse.periods import TimeUnit
from indexing.timeparse.times import Duration

FRENCH = TimeWords(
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
            Duration(3, 3, TimeUnit.HOUR): "tout à l'heure",
            Duration(1, 1, TimeUnit.HOUR): "à l'instant",
            Duration(5, 5, TimeUnit.DAY): "ces derniers jours|ces jours-ci",
            Duration(2, 2, TimeUnit.WEEK): "l'autre jour",
        },
        "duration": {
            Duration(30, 30, TimeUnit.MINUTE): "une demi-heure",
            Duration(15, 15, TimeUnit.MINUTE): "un quart d'heure",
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
        "break": "je|j'|tu|il|elle|on|nous|vous|ils|que|qu'|quand|qui|quoi|sur|à propos|au sujet"
        "|et|ou|mais|le|la|les|l'|avec|pour",
        "noun": "lignes|octets|fichiers|fois|utilisateurs|tasse|litre|euros|utilisateur",
        "every": "chaque|tous les|toutes les",
        "idiom": "mardi gras|vendredi saint|la dernière fois que|la dernière fois qu'|pour la"
        " dernière fois|dernière minute|à jour|a été",
        "rival": "ist|sind|der|die|das|den|dem|und|nicht|ein|eine|ich|wir|bitte|mit|wie|gibt|steht"
        "|kommt|klicken|fehler|auch|noch|het|een|niet|ik|zijn|staat|klik|van",
    },
    doubts={
        CUE: "avril|mai|janv.|jan.|févr.|fév.|avr.|juil.|juill.|sep.|oct.|nov.|déc.",
        CUE | WORD: "mars|sept.",
        NEVER | WORD: "lun.|mar.|mer.|jeu.|ven.|sam.|dim.",
        CUE | BREAK: "week-end|weekend|hiver|printemps|l'été|automne",
        BREAK: "en été",
        ALONE: "matin|matinée|après-midi|aprèm|soir|soirée|nuit|minuit",
        ALONE | WORD: "midi",
        HOMOGRAPH: "hier",
        NEVER: "maintenant|présent|été|nuits|week-ends",
    },
)
