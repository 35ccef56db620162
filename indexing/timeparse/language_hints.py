"""The words that make it worth asking dateparser about another language.

Words that are common in English or in code ("i", "dag", "mars", "fa") never open the
gate alone: a unit needs a marker beside it, and a month a number or a preposition.
"""

from typing import NamedTuple


class LanguageHints(NamedTuple):
    days: str
    weekdays: str
    months: str
    units: str  # hours, days, weeks, months, years
    markers: str  # ago, last, this
    leads: str  # in, on
    since: str = ""
    parts: str = ",,,"  # morning, afternoon, evening, night
    numbers: str = ""  # from one on, where dateparser does not know them
    last_after: str = ""  # "last", where it follows a weekday


LANGUAGE_HINTS = {
    "de": LanguageHints(
        "heute gestern vorgestern",
        "montag dienstag mittwoch donnerstag freitag samstag sonntag",
        "januar februar märz april mai juni juli august september oktober november dezember",
        "stunde stunden minuten, tag tagen, woche wochen, monat monaten, jahr jahren",
        "vor letzte letzten letzter letztes diese diesen dieser dieses",
        "im am vom",
        "seit",
        "morgen früh vormittag, nachmittag, abend, nacht",
    ),
    "it": LanguageHints(
        "oggi ieri",
        "lunedì martedì mercoledì giovedì venerdì sabato domenica",
        "gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre",
        "ora ore minuti, giorno giorni, settimana settimane, mese mesi, anno anni",
        "fa scorsa scorso questa questo",
        "a di il la lo nel",
        "da dal dalla",
        "mattina, pomeriggio, sera, notte",
        "un due tre quattro cinque sei sette otto nove dieci",
        "scorso scorsa",
    ),
    "pt": LanguageHints(
        "hoje ontem anteontem",
        "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira",
        "janeiro fevereiro março maio junho julho setembro outubro novembro dezembro",
        "hora horas minutos, dia dias, semana semanas, mês meses, ano anos",
        "há passada passado",
        "em na no à de pela",
        "desde",
        "manhã, tarde, , noite",
        "um dois três quatro cinco seis sete oito nove dez",
        "passada passado",
    ),
    "nl": LanguageHints(
        "vandaag gisteren eergisteren",
        "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
        "januari februari maart mei juni juli augustus oktober",
        "uur minuten, dag dagen, week weken, maand maanden, jaar",
        "geleden vorige vorig deze",
        "in op",
        "sinds",
        "ochtend, middag, avond, nacht",
    ),
    "sv": LanguageHints(
        "idag igår förrgår",
        "måndag tisdag onsdag torsdag fredag lördag söndag",
        "januari februari maj juni juli augusti oktober",
        "timme timmar minuter, dag dagar, vecka veckan veckor, månad månaden månader, år året",
        "sedan förra denna",
        "i på för",
    ),
    "da": LanguageHints(
        "",
        "mandag tirsdag lørdag søndag",
        "marts",
        "timer minutter, dag dage går, uge uger, måned måneder, år",
        "siden sidste denne i",
        "på for",
    ),
    "nb": LanguageHints(
        "",
        "",
        "desember",
        ", dager, uke uker, måned, fjor",
        "siden forrige denne i",
        "på for",
    ),
    "fi": LanguageHints(
        "tänään eilen toissapäivänä",
        "maanantaina tiistaina keskiviikkona torstaina perjantaina lauantaina sunnuntaina",
        "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta"
        " syyskuuta lokakuuta marraskuuta joulukuuta",
        "tuntia, päivää, viikolla viikkoa, kuussa kuukautta, vuonna vuotta",
        "sitten viime tällä tässä tänä",
        "",
    ),
    "pl": LanguageHints(
        "dziś dzisiaj wczoraj przedwczoraj",
        "poniedziałek wtorek środa środę czwartek piątek sobota sobotę niedziela niedzielę",
        "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października"
        " listopada grudnia",
        "godzinę godziny godzin, dzień dni, tydzień tygodniu tygodnie tygodni,"
        " miesiąc miesiącu miesiące miesięcy, rok roku lata lat",
        "temu zeszłym tym w",
        "we",
    ),
    "tr": LanguageHints(
        "bugün dün",
        "pazartesi salı çarşamba perşembe cuma cumartesi",
        "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
        "saat dakika, gün, hafta, ay, yıl",
        "önce geçen bu",
        "",
    ),
    "ru": LanguageHints(
        "сегодня вчера позавчера",
        "понедельник вторник среду четверг пятница пятницу суббота субботу воскресенье",
        "января февраля марта апреля мая июня июля августа сентября октября ноября декабря"
        " январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
        "час часа часов минут, день дня дней, неделе неделю недели недель,"
        " месяц месяце месяца месяцев, год году года лет",
        "назад на в прошлой прошлом прошлый",
        "во",
        "",
        "утром, днём днем, вечером, ночью",
    ),
    "uk": LanguageHints(
        "сьогодні вчора учора позавчора",
        "понеділок вівторок середу четвер суботу неділю",
        "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
        "годину години годин, дні днів, тиждень тижня тижні, місяць місяця місяці, рік року роки",
        "тому минулого цього",
        "у",
    ),
}

# Chinese and Korean attach other words directly, so their phrases are patterns.
UNSPACED = {
    "zh": r"(?P<phrase>[今昨前]天|(?P<week>[上本这]个?(周|星期))(?P<day>[一二三四五六日])"
    r"|[上本这]个?[周月]|(?P<weekday>(星期|周)[一二三四五六日天])"
    r"|(\d{1,4}|(?<![一二三四五六七八九十百])[一两二三四五六七八九十]) ?(天|周|个月|小时|分钟)前)"
    r"(?P<part>早上|上午|下午|晚上)?",
    "ko": r"(?P<phrase>오늘|어제|(지난|이번) ?[주달]|작년|올해|(?P<weekday>[월화수목금토일]요일)"
    r"|\d{1,4} ?(일|주|개월|년|시간|분) ?전)",
}
CHINESE_PARTS = {"早上": 0, "上午": 0, "下午": 1, "晚上": 3}  # places in `LanguageHints.parts`
CHINESE_DIGITS = "一二三四五六七八九十"
# Phrases of which dateparser would read only the last word, and what it understands for them.
REWORDED = {"l'altro ieri": "2 giorni fa", "ieri l'altro": "2 giorni fa"}
