"""Spanish."""

from indexing.timeparse.ambiguity import ALONE, BREAK, CUE, NEVER, WORD
from indexing.timeparse.languages.table import (
    AFTERNOON,
    AUTUMN,
    COUPLE,
    EARLY,
    FEW,
    LATE,
    MID,
    MORNING,
    NIGHT,
    SMALL_HOURS,
    SPRING,
    SUMMER,
    WINTER,
    TimeWords,
    series,
)
from indexing.timeparse.periods import TimeUnit
from indexing.timeparse.times import Duration

SPANISH = TimeWords(
    words={
        "spelled": series(
            "un|uno|una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce"
            " quince dieciséis diecisiete dieciocho diecinueve veinte veintiuno|veintiún|veintiuna"
            " veintidós veintitrés veinticuatro veinticinco veintiséis veintisiete veintiocho"
            " veintinueve"
        )
        | series("treinta cuarenta cincuenta sesenta setenta ochenta noventa", 30, 10)
        | series(
            "cien|ciento doscientos trescientos cuatrocientos quinientos seiscientos setecientos"
            " ochocientos novecientos",
            100,
            100,
        ),
        "scale": {1000: "mil"},
        "nth": series(
            "primer|primero|primera|primeros|primeras segundo|segunda tercer|tercero|tercera"
            " cuarto|cuarta quinto|quinta sexto|sexta séptimo|séptima octavo|octava noveno|novena"
            " décimo|décima undécimo|undécima duodécimo|duodécima decimotercera decimocuarta"
            " decimoquinta decimosexta decimoséptima decimoctava decimonovena vigésimo|vigésima"
        )
        | {30: "trigésimo|trigésima"},
        "nth_mark": "º|.º|ª|.ª|er|.er|ro|ra|do|da|to|ta|mo|vo",
        "plus": "y",
        "count": {
            COUPLE: "un par de",
            FEW: "unos|unas|unos pocos|algunos|algunas|varios|varias|pocos",
        },
        "number": "número|núm.",
        "month": series(
            "enero|ene. febrero|feb. marzo|mar. abril|abr. mayo|may. junio|jun. julio|jul."
            " agosto|ago. septiembre|setiembre|sep.|sept. octubre|oct. noviembre|nov. diciembre"
            "|dic."
        ),
        "weekday": series(
            "lunes|lun. martes|mar. miércoles|mié. jueves|jue. viernes|vie. sábado|sáb. domingo"
            "|dom.",
            0,
        ),
        "weekend": "fin de semana|finde|fines de semana",
        "season": {WINTER: "invierno", SPRING: "primavera", SUMMER: "verano", AUTUMN: "otoño"},
        "part": {
            MORNING: "mañana",
            AFTERNOON: "tarde",
            NIGHT: "noche|noches",
            SMALL_HOURS: "madrugada",
        },
        "noon": {12: "mediodía", 24: "medianoche"},
        "now": "ahora|ahora mismo|la fecha",
        "unit": {
            TimeUnit.SECOND: "segundo|segundos",
            TimeUnit.MINUTE: "minuto|minutos|min",
            TimeUnit.HOUR: "hora|horas|h",
            TimeUnit.DAY: "día|días",
            TimeUnit.WEEK: "semana|semanas",
            TimeUnit.MONTH: "mes|meses",
            TimeUnit.QUARTER: "trimestre|trimestres",
            TimeUnit.HALF_YEAR: "semestre|semestres",
            TimeUnit.YEAR: "año|años",
        },
        "division": {TimeUnit.QUARTER: "t"},
        "hour_mark": "h|en punto",
        "minutes": {30: "y media", 15: "y cuarto", -15: "menos cuarto"},
        "shifted": {
            (TimeUnit.DAY, 0): "hoy|el día de hoy",
            (TimeUnit.DAY, -1): "ayer|el día de ayer",
            (TimeUnit.DAY, -2): "anteayer|antier|antes de ayer",
            (TimeUnit.DAY, 1): "mañana",
            (TimeUnit.DAY, 2): "pasado mañana",
        },
        "nth_part": {(-1, NIGHT): "anoche", (-2, NIGHT): "anteanoche|antenoche|antes de anoche"},
        "recent": {
            Duration(3, 3, TimeUnit.HOUR): "hace un rato",
            Duration(1, 1, TimeUnit.HOUR): "hace un momento",
            Duration(5, 5, TimeUnit.DAY): "estos últimos días|estos días",
            Duration(2, 2, TimeUnit.WEEK): "el otro día",
        },
        "duration": {
            Duration(30, 30, TimeUnit.MINUTE): "media hora",
            Duration(15, 15, TimeUnit.MINUTE): "un cuarto de hora",
        },
        "sessions": {-1: "la última vez|la vez pasada|la vez anterior"},
        "this": "este|esta|presente|actual",
        "this_after": "actual|en curso|corriente",
        "last": "pasado|pasada|anterior|este pasado|esta pasada",
        "past": "último|última|últimos|últimas|pasados|pasadas",
        "last_after": "pasado|pasada|anterior|último",
        "past_after": "pasados|pasadas|anteriores",
        "next": "próximo|próxima|siguiente",
        "next_after": "próximo|próxima|que viene|siguiente",
        "nth_back": {-2: "penúltimo|penúltima"},
        "before_last": "antepasado|antepasada",
        "ago": "atrás",
        "ago_first": "hace",
        "earlier": "más temprano",
        "earlier_last": "más temprano",
        "to_date": "hasta la fecha",
        "final": "último|última|últimos|últimas",
        "half": "mitad|quincena",
        "portion": {
            EARLY: "principios|principio|comienzos|comienzo|inicios|inicio|primeros",
            MID: "mediados",
            LATE: "finales|fines|final|fin",
        },
        "direction": {
            -1: "antes de|antes del|anterior a|anterior al",
            1: "después de|después del|tras",
        },
        "bounded": {1: "que comienza|que empieza|a partir de|a partir del", -1: "que termina"},
        "from": "de|del",
        "to": "a|al|hasta",
        "between": "entre",
        "and": "y",
        "or": "o",
        "since": "desde|a partir de|a partir del",
        "until": "hasta",
        "side_last": {"since": "en adelante"},
        "session": "sesión|sesiones|conversación|conversaciones|charla|charlas|discusión"
        "|discusiones|chat",
        "our": "nuestra|nuestro|nuestras|nuestros|mi|mis",
        "not": "no",
        "but": "sino",
        "one_before": "la anterior|el anterior|la de antes",
        "the": "el|la|los|las|estos|estas|el día",
        "of": "de|del",
        "in": "en|durante|por",
        "at": "a las|a la|al",
        "hour_first": "las|la",
        "around": "sobre las|hacia las|alrededor de las|como a las",
        "about": "unos|unas|como|aproximadamente",
        "lead": "a|para",
        "break": "yo|tú|me|te|nos|que|cuando|sobre|acerca|y|o|pero|el|la|los|las|con|para|hablamos"
        "|dijimos",
        "noun": "líneas|archivos|veces|usuarios|taza|litro|euros|filas",
        "every": "cada|todos los|todas las",
        "idiom": "santo domingo|viernes santo|hoy en día|la última vez que|por última vez|última"
        " hora de|más tarde",
    },
    doubts={
        CUE: "abril|julio|ene.|feb.|abr.|jun.|jul.|sep.|sept.|oct.|nov.|dic.",
        CUE | WORD: "mayo",
        NEVER | WORD: "may.|ago.|mar.|lun.|mié.|jue.|vie.|sáb.|dom.",
        CUE | BREAK: "fin de semana|finde|invierno|primavera|verano|otoño",
        ALONE: "mañana|tarde|noche|madrugada|mediodía|medianoche",
        NEVER: "ahora|ahora mismo|la fecha|noches|fines de semana",
    },
)
