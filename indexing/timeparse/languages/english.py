"""English."""

from indexing.timeparse.ambiguity import ALONE, BREAK, CUE, END, NEVER, WORD
from indexing.timeparse.languages.table import (
    AFTERNOON,
    AUTUMN,
    COUPLE,
    EARLY,
    EVENING,
    FEW,
    LATE,
    MID,
    MIDDAY,
    MORNING,
    NIGHT,
    ONE,
    SPRING,
    SUMMER,
    WINTER,
    TimeWords,
    series,
)
from indexing.timeparse.periods import TimeUnit
from indexing.timeparse.times import Duration

ENGLISH = TimeWords(
    words={
        "spelled": series(
            "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
            " fifteen sixteen seventeen eighteen nineteen"
        )
        | series("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
        "scale": {100: "hundred|a hundred", 1000: "thousand"},
        "nth": series(
            "first|very-first second third fourth fifth sixth seventh eighth ninth tenth eleventh"
            " twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
        )
        | series(
            "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth"
            " hundredth",
            20,
            10,
        ),
        "nth_mark": "st|nd|rd|th",
        "plus": "and",
        "count": {
            ONE: "a|an",
            COUPLE: "a couple|a couple of|couple|couple of",
            FEW: "a few|few|several",
        },
        "number": "number|no.",
        "month": series(
            "january|jan. february|feb. march|mar. april|apr. may june|jun. july|jul. august|aug."
            " september|sep.|sept. october|oct. november|nov. december|dec."
        ),
        "weekday": series(
            "monday|mon.|mondays tuesday|tue.|tues.|tuesdays wednesday|wed.|weds.|wednesdays"
            " thursday|thu.|thur.|thurs.|thursdays friday|fri.|fridays saturday|sat.|saturdays"
            " sunday|sun.|sundays",
            0,
        ),
        "weekend": "weekend|week-end|weekends",
        "season": {
            WINTER: "winter|winters",
            SPRING: "spring|the spring|springs",
            SUMMER: "summer|summers",
            AUTUMN: "autumn|fall|the fall",
        },
        "part": {
            MORNING: "morning|mornings",
            AFTERNOON: "afternoon|afternoons",
            EVENING: "evening|evenings",
            NIGHT: "night|nights|at night",
            MIDDAY: "lunchtime|lunch time|at lunch|at lunchtime",
        },
        "noon": {12: "noon|midday|12 noon", 24: "midnight"},
        "now": "now|right now|present|the present",
        "unit": {
            TimeUnit.SECOND: "second|seconds|sec|secs",
            TimeUnit.MINUTE: "minute|minutes|min|mins|m",
            TimeUnit.HOUR: "hour|hours|hr|hrs|h",
            TimeUnit.DAY: "day|days|d",
            TimeUnit.WEEK: "week|weeks|wk|wks|w|calendar week",
            TimeUnit.MONTH: "month|months|mo|calendar month",
            TimeUnit.QUARTER: "quarter|quarters",
            TimeUnit.YEAR: "year|years|yr|yrs|y|calendar year",
        },
        "division": {TimeUnit.HALF_YEAR: "h", TimeUnit.WEEK: "cw"},
        "hour_mark": "o'clock|oclock",
        "minutes": {15: "fifteen", 30: "thirty", 45: "forty-five"},
        "minutes_first": {
            30: "half past",
            15: "quarter past|a quarter past",
            -15: "quarter to|a quarter to",
        },
        "shifted": {
            (TimeUnit.DAY, 0): "today|todays",
            (TimeUnit.DAY, -1): "yesterday|yesterdays|yday",
            (TimeUnit.DAY, 1): "tomorrow",
            (TimeUnit.YEAR, 0): "ytd",
        },
        "nth_part": {(0, NIGHT): "tonight", (-1, NIGHT): "overnight"},
        "recent": {
            Duration(1, 1, TimeUnit.HOUR): "just now|a moment ago|moments ago",
            Duration(5, 5, TimeUnit.DAY): "recent days|the past days|these past days",
            Duration(5, 5, TimeUnit.WEEK): "recent weeks|the past weeks|these past weeks",
            Duration(5, 5, TimeUnit.MONTH): "recent months|the past months|these past months",
            Duration(2, 2, TimeUnit.WEEK): "the other day",
        },
        "duration": {
            Duration(30, 30, TimeUnit.MINUTE): "half an hour|half hour|a half hour",
            Duration(90, 90, TimeUnit.MINUTE): "an hour and a half",
            Duration(2, 2, TimeUnit.WEEK): "a fortnight|fortnight",
            Duration(6, 6, TimeUnit.MONTH): "half a year",
        },
        "sessions": {
            -1: "last time|the last time|last time we spoke|last time we talked",
            -2: "the time before last",
        },
        "this": "this|current|this current",
        "last": "last|previous|prior|preceding",
        "past": "past|the last|this past|this last|this previous|these last|these past|recent"
        "|within the last",
        "next": "next|coming|this coming|upcoming|following",
        "nth_back": {-2: "penultimate|next-to-last"},
        "before_last": "before last|before the last one",
        "ago": "ago|back",
        "earlier": "earlier",
        "to_date": "to-date",
        "final": "last|final",
        "half": "half",
        "portion": {EARLY: "early|beginning|start", MID: "mid|middle", LATE: "late|end"},
        "direction": {
            -1: "before|prior to|earlier than|preceding",
            1: "after|later than|following",
        },
        "bounded": {1: "beginning|starting|commencing", -1: "ending|ended"},
        "from": "from",
        "counting_from": "from",
        "to": "to|through|thru|till|til|until|up to|up until|through to",
        "between": "between",
        "and": "and|&",
        "or": "or",
        "since": "since|ever since|starting|starting from|starting on|on or after",
        "until": "until|till|til|up to|up until|on or before|no later than",
        "side_last": {
            "since": "onward|onwards|or later|and later",
            "until": "or earlier|and earlier",
        },
        "session": "session|sessions|conversation|conversations|discussion|discussions|chat|chats"
        "|convo",
        "our": "our|my|your",
        "latest": "latest|most recent",
        "not": "not|not in|not during",
        "but": "but|but in|but rather",
        "one_before": "the one before|the one before that|the one before it|the previous one",
        "before_that": "before|prior to",
        "the": "the",
        "of": "of",
        "s": "'s",
        "in": "in|on|during",
        "at": "at|@",
        "around": "around|at about",
        "about": "about|around|roughly",
        "cue": "over|throughout|back in|back on|as of|within|dated|sometime in",
        "lead": "for|so far|first thing",
        "break": "i|we|you|he|she|they|it|what|when|who|which|where|why|how|did|about|regarding"
        "|concerning|and|or|but|the|a|an|my|our|your|that|with|at|in|on|for|please|re",
        "noun": "cup|cups|tsp|tbsp|inch|inches|mile|miles|bytes|bits|lines|rows|items|records"
        "|requests|users|tokens|words|characters|chars|files|steps|times|iterations|pixels"
        "|milliseconds|stars|points|passed|passing|failed|failing|done|complete|ratio|cookie"
        "|cookies|token|id|ids|key|keys|timeout|store|storage|state|variable|object|handler"
        "|manager|data|expiry|expires|window|bot",
        "every": "every|each|every other",
        "label": "version|release|page|step|part|slide|epoch|attempt|retry|score|scored|rated"
        "|rating",
        "idiom": "black friday|cyber monday|good friday|taco tuesday|patch tuesday|super tuesday"
        "|wednesday addams|saturday night live|saturday night fever|monday night football"
        "|usa today|today show|today i learned|red october|eternal september|may day"
        "|last week of|last month of|last year of|last night of|last quarter of|the last week of"
        "|the last month of|the last year of|the last night of|the last quarter of|the last hour of"
        "|for the last time|one last time|was the last time|is the last time|last time i|last time"
        " it|last time zone|last time step|last time stamp|ago format|back-off",
    },
    doubts={
        CUE: "march|april|june|august|jan.|feb.|apr.|jun.|jul.|aug.|sep.|sept.|oct.|nov.|dec."
        "|tue.|tues.|thu.|thur.|thurs.|fri.|weds.",
        CUE | WORD: "may|mar.",
        CUE | WORD | BREAK: "mon.|wed.|sat.|sun.",
        CUE | BREAK: "weekend|week-end|winter|summer|autumn|the spring|the fall",
        ALONE: "morning|afternoon|evening|night|at night|noon|midday|midnight|12 noon|lunchtime"
        "|lunch time|at lunch|at lunchtime|overnight|ytd",
        END: "the last time|just now",
        NEVER: "now|right now|present|the present|spring|fall|springs|summers|winters|weekends"
        "|mornings|afternoons|evenings|nights|mondays|tuesdays|wednesdays|thursdays|fridays"
        "|saturdays|sundays",
    },
)
