"""Spanish word lists. schema.py describes the fields."""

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
    COUPLE,
    EARLY,
    FEW,
    LATE,
    MID,
    MORNING,
    NEEDS_BREAK,
    NEEDS_CUE,
    NIGHT,
    ONLY_ALONE,
    ONLY_AS_PART,
    SMALL_HOURS,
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
            (3, 3, TimeUnit.HOUR): "hace un rato",
            (1, 1, TimeUnit.HOUR): "hace un momento",
            (5, 5, TimeUnit.DAY): "estos últimos días|estos días",
            (2, 2, TimeUnit.WEEK): "el otro día",
        },
        "duration": {
            (30, 30, TimeUnit.MINUTE): "media hora",
            (15, 15, TimeUnit.MINUTE): "un cuarto de hora",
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
        "recalling": "hicimos|hablamos|dijimos|hice|dije|dijiste",
        "break": "yo|tú|me|te|nos|que|cuando|sobre|acerca|y|o|pero|el|la|los|las|con|para|hablamos"
        "|dijimos",
        "noun": "líneas|archivos|veces|usuarios|taza|litro|euros|filas",
        "every": "cada|todos los|todas las",
        "idiom": "santo domingo|viernes santo|hoy en día|la última vez que|por última vez|última"
        " hora de|más tarde",
    },
    ambiguous={
        NEEDS_CUE: "abril|julio|ene.|feb.|abr.|jun.|jul.|sep.|sept.|oct.|nov.|dic.",
        NEEDS_CUE | COMMON_WORD: "mayo",
        ONLY_AS_PART | COMMON_WORD: "may.|ago.|mar.|lun.|mié.|jue.|vie.|sáb.|dom.",
        NEEDS_CUE | NEEDS_BREAK: "fin de semana|finde|invierno|primavera|verano|otoño",
        ONLY_ALONE: "mañana|tarde|noche|madrugada|mediodía|medianoche",
        ONLY_AS_PART: "ahora|ahora mismo|la fecha|noches|fines de semana",
    },
)

_QUERY_WORDS = QueryWords(
    opening="que cuando donde cual cuales quien como cuanto cuantos recuerdas acuerdas recuerdame",
    function="""a acerca al algo como con cual cuales cuando cuanto cuantos de del donde durante el
        ella ellos en era es esa ese eso esta este esto estuvimos fue ha habia han has he hemos la
        las le les lo los me mi mis no nos nosotros nuestra nuestro o para pero por que quien se
        sobre son su sus te tu tus un una unas unos y yo""",
    asking="""dije dijiste dijo dijimos dicho decir dime hablamos hable hablaste hablo hablado
        hablando hablar discutimos comentamos mencione mencionaste mencionamos recuerdas acuerdas
        recuerdame charlamos conversamos""",
    framing="conversacion conversaciones sesion charla cosa cosas tema temas hicimos paso",
    about="sobre acerca",
    stock="""muestrame ensename ponme+al+dia sigue+donde sigamos+donde continua+donde
        continuemos+donde retoma+donde lo+dejamos nos+quedamos""",
    articles="el la de",
)

_RANKING_CUES = RankingCues(
    first_person="yo mi",
    time_words="ayer hoy semana pasado pasada",
    asks_when="cuando",
)

_TOPIC_CUES = TopicCues(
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
    catching_up="donde nos quedamos|donde lo dejamos|donde estabamos|por donde ibamos|"
    "en que estabamos|ponme al dia",
    as_before="como hicimos|como lo hicimos|como hiciste|igual que hicimos|como la ultima vez|"
    "de la misma forma|de la misma manera",
    instruction="no|nunca|siempre|sin|solo|en vez de|en lugar de|debe|hay que|^usa|^deja de|"
    "^evita|quiero|prefiero",
    request="^puedes|^podrias|^podemos|por favor",
    unresolved="sigue|todavia|otra vez|no funciona|mismo error|revierte|deshaz|^no|prueba",
    resuming="sigue|sigamos|continua|continuemos|retoma|retomemos|dejamos|quedamos",
    conjunctions="pero",
    filler="ahora al algo aqui bien buenas bueno buenos como con cual cuando del dias donde el "
    "ella entonces era es esa ese eso esta estan este esto favor gracias hace hacer hay haz hola "
    "las lo los mas mis muy necesito nos otra otro para pero perfecto podemos por porque puede "
    "puedes quiero se ser sigue sin sobre su sus tambien tengo tiene todo una uno vale vamos ya yo "
    "acuerdas recuerdame recuerdas",
)

_FACT_WORDS = FactWords(
    stop_words="yo mi mis el los las unos una del al y es soy estoy tengo muy tambien para por "
    "con recuerda",
    negations="no nunca ni sin",
    synonyms={"like": "gusta gustan encanta encantan prefiero", "live": "vivo mude"},
    common_terms="siempre",
)


def _fact_patterns() -> FactPatterns:
    vague = any_of("tu, tus, como, lo") + r"|l[oa]s \w+ (?:del|de la) "
    vague += "|(?:el|la|los|las) " + any_of("""idea, opcion, otr[oa]s?, primer\\w*, segund\\w+,
        ultim\\w+, nuev\\w+, anterior\\w*, resultados?, colore?s?, version\\w*, nombres?,
        boton(?:es)?, iconos?, margen\\w*""")
    orders = """usa, utiliza, responde(?:me)?, contesta(?:me)?, escribe, anade, pon, ejecuta,
        incluye, pregunta(?:me)?, dame, haz, explica, reserva, muestra(?:me)?, comprueba,
        habla(?:me)?"""

    return FactPatterns(
        lead_in=any_of("""por cierto, ademas, y, pero, hola, gracias, bueno, en general,
            personalmente, ojo, para que lo sepas, por favor, en realidad, ahora, yo, a mi"""),
        remember=r"(?:recuerda|recuerde|acuerdate de|no olvides|ten en cuenta|ten presente)"
        r"(?::| que) (?:yo |mis? |nuestr[oa]s? |(?:no |siempre |nunca |solo )?"
        + any_of("soy, vivo, trabajo, tengo(?! que), uso, prefiero, como, usamos, me gustan?")
        + ")|recuerda(?::| que) (?:el|las?|los) ",
        lasting=(
            r"(?:ya no |no )?soy (?:muy |una? )?"
            + any_of("""alergic[oa], intolerante, vegetarian[oa], vegan[oa], diabetic[oa],
                celiac[oa], daltonic[oa], zurd[oa], dislexic[oa], desarrollador\\w*,
                programador\\w*, ingenier[oa], enfermer[oa], medic[oa], profesora?, maestr[oa],
                estudiante, abogad[oa], arquitect[oa], disenadora?, periodista, madre, padre"""),
            rf"(?:prefiero|odio|detesto|no soporto) (?!{vague}|.* que )"
            r"(?:l[oa]s |(?:el|la) \w+ al? )",
            r"(?:vivo en(?! (?:el|la|este|una?) )|trabajo (?:como|de(?! l[ao]| el)|para|desde)"
            r"|me llamo|mi nombre es|llamame"
            r"|me (?:mude|he mudado)"
            r"|naci en|estoy (?:aprendiendo|ahorrando|entrenando"
            r"|embarazada|casad[oa]|jubilad[oa]))\b",
            r"(?:ya no|no|nunca) (?:como|bebo|conduzco|fumo|puedo (?:comer|beber))\b",
            r"(?:siempre|nunca|normalmente) (?:uso|usamos|viajo|vuelo|trabajo|escribo|pido"
            r"|desplegamos)\b",
            rf"(?:usamos|utilizamos|utilizo|desplegamos) (?!{vague}|el |la )\w",
            r"tengo (?:\d+ anos|(?:una? |dos |tres |\d )?(?:alergia"
            r"|hij[oa]s?|perr[oa]s?|gat[oa]s?|asma"
            r"|diabetes|intolerancia))\b",
            r"mi (?:\w+ (?:favorit|preferid)[oa]|cumpleanos|objetivo|meta|sueno|zona horaria)"
            r"(?: \w+){0,3} es\b",
            r"mi (?:mujer|esposa|marido|esposo|pareja|hij[oa]|perr[oa]|gat[oa]) (?:se llama"
            r"|es (?:alerg|veg))",
            rf"siempre {any_of(orders)}|{any_of(orders)} siempre\b",
            r"nunca (?:me )?"
            + any_of(
                "uses, utilices, hagas, escribas, pongas, subas, borres, respondas, recomiendes"
            ),
            r"(?:a partir de ahora|de ahora en adelante)\W+\w+ \w+",
        ),
        needs_name=r"(?<!siempre )(?<!nunca )\b" + any_of("usamos, utilizamos, utilizo"),
        transient=r"\b"
        + any_of("""hoy, est[oa]s?(?! en\\b), este(?! ano), es[aeo]s?, asi, sino, luego, error,
            falla, ayer,
            por ahora, de momento, ahora mismo, aqui, es broma,
            (?:y|pero) (?:me da|me sale|falla|no funciona|el|la)"""),
        continuation=any_of("asi que, no, nunca, y, pero, por favor"),
        request="¿|" + any_of("puedes, podrias, dame, ayudame, recomiendame, busca, sugiere"),
        third_party=r"\b"
        + any_of("""traduce, traducir, corrige (?:este|esta|mi|la), reescribe, resume (?:este|esta),
            imagina, finge, actua como, (?:me )?escribio, aqui (?:esta|tienes), a continuacion,
            (?:el|lo) siguiente, este (?:texto|mensaje|correo|parrafo),
            (?:dice|dijo|mando|envio) esto"""),
        constraint=r"alerg|intoleran|\b(vegan|vegetari|celiac|diabet|daltoni)"
        r"|\b(nunca|debo|no puedo|no (como|bebo))\b",
        goal=r"\b(objetivo|meta|aprendiendo|ahorrando|entrenando)\b",
        preference=r"\b(prefer\w*|prefier\w+|gustan?|encantan?|odio|siempre)\b",
        letter_opening=r"(?:de|asunto) ?:|estimad[oa] \w",
        personal=r"\b(?:yo|soy|estoy|mis?|prefiero|vivo|tengo|trabajo|odio|hablo|llamame|llamo"
        r"|responde\w*|no (?:como|bebo|puedo|soporto)|me (?:gusta|encanta|mude))\b",
        self_introduction="recuerda|sobre mi",
    )


LANGUAGE = Language(
    code="es",
    time_words=_TIME_WORDS,
    query_words=_QUERY_WORDS,
    ranking_cues=_RANKING_CUES,
    topic_cues=_TOPIC_CUES,
    fact_words=_FACT_WORDS,
    fact_patterns=_fact_patterns,
)
