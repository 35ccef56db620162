"""English word lists. schema.py describes the fields."""

from indexing.text.languages.schema import (
    FactPatterns,
    FactWords,
    Inflections,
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
    EVENING,
    FEW,
    LATE,
    MID,
    MIDDAY,
    MORNING,
    NEEDS_BREAK,
    NEEDS_CLAUSE_END,
    NEEDS_CUE,
    NIGHT,
    ONE,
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
            (1, 1, TimeUnit.HOUR): "just now|a moment ago|moments ago",
            (5, 5, TimeUnit.DAY): "recent days|the past days|these past days",
            (5, 5, TimeUnit.WEEK): "recent weeks|the past weeks|these past weeks",
            (5, 5, TimeUnit.MONTH): "recent months|the past months|these past months",
            (2, 2, TimeUnit.WEEK): "the other day",
        },
        "duration": {
            (30, 30, TimeUnit.MINUTE): "half an hour|half hour|a half hour",
            (90, 90, TimeUnit.MINUTE): "an hour and a half",
            (2, 2, TimeUnit.WEEK): "a fortnight|fortnight",
            (6, 6, TimeUnit.MONTH): "half a year",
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
        "recalling": "did we|did i|did you|were we|was i|were you|we did|i did|we said|i said"
        "|you said|we discussed|we talked|what happened|what was said",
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
    ambiguous={
        NEEDS_CUE: "march|april|june|august|jan.|feb.|apr.|jun.|jul.|aug.|sep.|sept.|oct.|nov.|dec."
        "|tue.|tues.|thu.|thur.|thurs.|fri.|weds.",
        NEEDS_CUE | COMMON_WORD: "may|mar.",
        NEEDS_CUE | COMMON_WORD | NEEDS_BREAK: "mon.|wed.|sat.|sun.",
        NEEDS_CUE | NEEDS_BREAK: "weekend|week-end|winter|summer|autumn|the spring|the fall",
        ONLY_ALONE: "morning|afternoon|evening|night|at night|noon"
        "|midday|midnight|12 noon|lunchtime"
        "|lunch time|at lunch|at lunchtime|overnight|ytd",
        NEEDS_CLAUSE_END: "the last time|just now",
        ONLY_AS_PART: "now|right now|present|the present|spring|fall"
        "|springs|summers|winters|weekends"
        "|mornings|afternoons|evenings|nights|mondays|tuesdays|wednesdays|thursdays|fridays"
        "|saturdays|sundays",
    },
)

_QUERY_WORDS = QueryWords(
    opening="what when where which who whom whose why how did remember remind",
    function="""a about above according after again ago also am an and another any anything are
        around as at be because been before being between both but by can could d did didn do does
        doesn doing don done during each either else ever everything for from had has hasn have
        haven having he her here hers herself him himself his how i if in into is isn it its itself
        just ll m many may me might much must my myself no nor not of on once one onto or other our
        ours ourselves out over please re regarding s shall she should since so some something such
        t than that the their theirs them themselves then there these they this those through to too
        until up upon us ve very was wasn we were weren what whats when where whether which while
        who whom whose why will with within would you your yours yourself""",
    asking="""discuss discussed discussing talk talked talking say said says saying tell told
        mention mentioned mentions mentioning remember remind recall chatted chatting spoke speak
        spoken happened recap summarize summarise""",
    framing="""conversation conversations discussion discussions session sessions chat chats thing
        things stuff sort sorts kind kinds type types topic topics time earlier show find give go
        went work worked working cover covered ask asked message messages""",
    about="about regarding between across",
    stock="""catch+me+up fill+me+in bring+me+up+to+speed show+me show+us give+me tell+me find+me
        continue resume pick+up pick+it+up carry+on
        we+left+off i+left+off you+left+off we+leave+off
        i+leave+off""",
    clitics="s t d m re ve ll",
    articles="the a",
    greetings="let lets ok okay hi hello hey now",
)

# After one of these, NOT is emphasis and no operator.
AUXILIARIES = """am are can could did do does had has have is it's may might must shall should was
    were will would i'm you're we're that's"""

INFLECTIONS = Inflections(
    suffixes="""
    e s es ed ing ings y ies ied ying er ers ly ely al als ally ial ion ions ional ation ations
    ate ates ated ating ator ators ative ive ives ively ity ities ment ments ement ements ness ful
    fully ous ously able ably ability ible ance ances ence ences ency ant ants ent ents ently ic ics
    ical ically ize izes ized izing izer ization ism le les led ling ility""",
    # Forms that are as often another word (left, saw) are left out.
    irregular="""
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
    win,won woman,women write,wrote,written""",
)

_RANKING_CUES = RankingCues(
    first_person="i my me we our",
    time_words="yesterday today tonight tomorrow ago last next recently week weekend month year "
    "years monday tuesday wednesday thursday friday saturday sunday",
    asks_when="when (?:did|was|is|were|will|does|has)|how long",
)

_TOPIC_CUES = TopicCues(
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
    "^perhaps|let me know|and i'll|i'll be happy|i'll wait|we'll need|we will need|"
    "i'll need|we'll see|we'll have|we will have|i'll take option|i'll paste",
    new_subject="by the way|btw|^new topic|different topic|another topic|^unrelated|"
    "on another note|on a different note|^separately|^moving on|changing the subject|"
    "switching gears|^switching to|^next topic|^different question|^another thing|let's talk about",
    same_subject="also|too|instead|again|still|^and|^but|^so|^then|^yes|^yeah|^no|^nope|^actually|"
    "^why|^it|^it's|^that|^that's|^this|^these|^those|^they|fair enough|the same|what about|"
    "how about|about it|about that|about this|with it|with that|on that|on this|of that|of those|"
    "of these|of them|make it|do it|do that|try it|fix it|fix that|fix these|fix this|you just|"
    "i meant|let's go with|we'll go with",
    looking_back="remember|^remember when|^remember how|^remember what|^remember the|"
    "do you remember|did we decide|did we agree|did we discuss|did we talk|did we say|did we ever|"
    "did we already|did we settle|did we choose|recall what|remind me what|remind me how|"
    "remind me why|remind me of|"
    "remind me which|remind me about|did we|had we|have we ever|were we|was i|"
    "what did i|when did i|where did i|why did i|how did i|which did i|did i say|did i tell|"
    "did i ask|did i mention|did i decide|did i choose|did i pick|did i ever|did i already|"
    "didn't we|haven't we|hadn't we|didn't i|didn't you already|have we seen|have we had|"
    "have we already|have we tried|have we done|have we hit|we had this|we've seen|we've had|"
    "why did you|when did you|what did you|"
    "did you say|did you tell|did you suggest|did you recommend|did you mention|did you promise|"
    "we discussed|we talked|we spoke|we decided|we agreed|we said|we chose|we settled|i told you|"
    "i said|i mentioned|i asked|you said|you told me|you mentioned|you suggested|you promised|"
    "you recommended|last time|the other day|earlier|previously|left off|what was that|"
    "like we did|as we did|how we did|what was the|"
    "our conversation|our discussion|our chat|previous session|previous conversation",
    may_look_back="remember|last time|earlier|previously|what was the|what was that|^did we|"
    "^was i|^were we|why did you|what did you|i mentioned|i said",
    past_actor="we|we've|we'd|you|you've|i|i've|our|your|from",
    going_on="^continue|^resume|^carry on|^pick up|^pick it up|^keep going|^go on|^keep working|"
    "let's continue|lets continue|let's resume|let's carry on|let's pick up|let's pick it up|"
    "let's keep going|please continue|we continue|you continue|we pick up|back to it|"
    "back to work|what's next|what is next|what next|what's left|what is left|what remains|"
    "what's outstanding|what's still open|what's pending|what's unfinished|"
    "the status|^status|recap|^finish what|^finish up|^finish the rest",
    compares="same way as|same approach as|same pattern as|same as the|same as for|same as in|"
    "just like the|similar to the|like before|as before|like the one we|like the one you|"
    "the approach from|the pattern from|the fix from",
    specifies="should|must|so that|possible to|what happens|what if|make the|make it|"
    "the user|users|test for|option|button|filter by",
    any_work="change|changed|changes|done|accomplish|accomplished|finish|finished|fixed|"
    "implement|implemented|build|built|ship|shipped|added|touch|touched|achieve|up to",
    catching_up="where were we|where was i|where are we at|where are we now|where we were|"
    "where i was|we left off|i left off|you left off|we leave off|i leave off|you leave off|"
    "where we left|where did we leave|where did we stop|where did you stop|where did i stop|"
    "where we stopped|where you stopped|where i stopped|where did we get to|where we got to|"
    "how far did we get|where do we stand|were we doing|were we working|was i doing|"
    "was i working|were you working|we were doing|we were working|catch me up|"
    "me up to speed|pick this back up|pick it back up|pick back up|we done so far|"
    "you done so far|what did we do last|what did we work on last|where we at|"
    "where are we on|where are we with|where did things|where do things stand|where things stand|"
    "where things stood|we were up to|were we up to|last thing we|last thing you did|"
    "last thing i asked|what you started|what we started|where had we|how far we got|"
    "how far had we|we left it|we left things|previous work|unfinished work|in the middle of last|"
    "was i in the middle|were we in the middle|were you in the middle",
    as_before="same way we|same way you|same way i|same as we|same as you|same way that we|"
    "same pattern we|same pattern you|same approach you|same trick|similar to what we|"
    "similar to what you|similar to how|what we did to|what we did in|what we did on|"
    "what you did to|what you did with|what you did in|like we do for|like we have for|"
    "like we added|like you added|like we used|like we handled|like you fixed|like when we|"
    "following how we|following what we|how we set|how we added|how we built|how we implemented|"
    "like the ones we|like the ones you|we solved this|we fixed this|we did this for|"
    "how you did|how you fixed|same thing we|same thing you|same approach we|same fix|like we did|"
    "like you did|like i did|as we did|as you did|how we did|how did we|how did you|the way we|"
    "the way you did|what we did for|what we did with|what you did for|like last time|"
    "as last time|like we fixed|how we fixed|how we solved|how we handled",
    instruction="don't|dont|do not|never|always|must|mustn't|should|shouldn't|make sure|be sure|"
    "instead|rather|prefer|avoid|without|only|not|no|^stop|please stop|^use|please use|^keep|"
    "^leave|^skip|^ignore|i want|we want|has to|have to|needs to|from now on|remember to|"
    "remember that|^remember ,|^remember we|important",
    request="^can you|^could you|^would you|^will you|^can we|^could we|^shall we|^should we|"
    "^should i|please",
    unresolved="still|again|didn't|did not|doesn't|does not|isn't|not working|not fixed|no luck|"
    "same error|same problem|same issue|revert|undo|roll back|instead|wrong|worse|broke|broken|"
    "fails|failed|failing|^no|^nope|try",
    resuming="left off|leave off|continue|resume|pick up|carry on|were we|stop|stopped|pick|carry|"
    "left|remains|status|recap|finish|started|rest|working|last|previous|project|todo|quick|"
    "repo|far|open|speed|outstanding|pending|unfinished",
    conjunctions="and but",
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

_FACT_WORDS = FactWords(
    stop_words="a an the i im me my mine we our us you your it its is am are be m s re ve ll d "
    "do does have has to of in on at for with and that this these those so very "
    "really also too just still now please remember note btw fyi actually what which "
    "how can could would should will user don doesn",
    negations="not no never cannot t dont cant without stop avoid instead than over",
    synonyms={
        "like": "love loves likes prefer prefers enjoy enjoys",
        "live": "live lives living moved based",
        "allergy": "allergy allergies allergic",
    },
    common_terms="like use using always want",
)


def _fact_patterns() -> FactPatterns:
    i_am = r"i(?:'?m| am|'ve been| have been) (?:(?:a|an|also|now|not|no longer|very|\w+ly) )*"
    i_adverbs = r"i (?:(?:\w+ly|also|now|much|do) )*"
    task_nouns = any_of("""first, second, third, last, former, latter, other, new, old, idea, look,
        way, one, version, option, approach, design, result, plan, suggestion""")
    vague = any_of("it, this, that, these, those, them, you, your, what, how, where, so, both")
    vague += "|" + any_of("i, we, they, when, if, not, having, being, doing")
    vague += rf"|option|version|the (?:\w+ )?{task_nouns}|[ab\d]\W*$"
    vague += "|(?:not )?to " + any_of(
        "ask, say, bother, admit, be, wait, keep, leave, see, know, help"
    )
    orders = """use, write, run, answer, reply, respond, prefer, add, include, put, keep, ask,
        commit, push, deploy, give, show, explain, check, call, book, suggest, recommend, format,
        name, indent, merge, test, pin, store, send, schedule, delete, edit, modify, touch,
        force, make, start, cite, sort, wrap, mock, rebase, squash, avoid, create, install,
        hard.?code, convert, end, sign, mention, assume, say, change, remove, list, share,
        follow"""
    # "Always show a spinner" says what a program is to do, unlike "always show me the diff".
    program_order = (
        any_of("show, list, sort, send, store, convert, wrap, start, end") + "(?! me| your)"
    )
    recent_action = "(?:'ve|'ll| have)? " + any_of(
        "already, just, will, did, didn'?t, haven'?t, was, \\w+ed, said, told, want"
    )
    professions = """engineer, developer, programmer, designer, nurse, doctor, teacher, student,
        lawyer, scientist, researcher, manager, writer, analyst, architect, accountant, consultant,
        freelancer, professor, pharmacist, journalist, photographer, translator, chef, founder,
        dad, mom, mum, father, mother, parent, dentist, electrician, musician, librarian, pilot,
        farmer, sysadmin"""
    relatives = """wife, husband, partner, son, daughter, kids?, children, girlfriend, boyfriend,
        dog, cat, mother, mom, mum, father, dad, sister, brother, twins"""

    return FactPatterns(
        lead_in=any_of("""by the way, btw, fyi, also, and, but, oh, ok, okay, well,
            actually, so, hi,
            hey, hello, please, just so you know, for context, for the record,
            for future reference, note, note that, in general, generally, personally, as a rule,
            one more thing, heads up, thanks, no, yes, correction, update, these days, nowadays,
            at work, at home, important"""),
        remember=r"(?:remember|keep in mind|bear in mind|don'?t forget|do not forget)"
        rf"(?: this)?(?::| that) (?:i\b(?!{recent_action})|my |our "
        r"|we (?:always|never|only|use|deploy|don'?t)\b)"
        # "Remember" itself asks for it, whoever it is about; "keep in mind" is
        # more often a caution.
        r"|remember(?: this)?(?::| that) (?!(?:i|you|we)\b|.*\b(?:can"
        r"|may|might|could|still|yet)\b)",
        lasting=(
            i_am
            + any_of("""allergic, \\w+.intolerant, intolerant, vegetarian, vegan, pescatarian,
                diabetic, co?eliac, colou?r.?blind, (?:left|right).handed, dyslexic, deaf,
                hard of hearing, autistic, pregnant, married, retired, (?:gluten|dairy).free,
                muslim, jewish, based in, \\d+ years old, fluent in, native \\w+ speaker,
                training for (?:an?|the|my), saving (?:up )?(?:for an?|to buy),
                (?:learning|studying) (?!the\\b|an?\\b|as\\b|so\\b|more|how|why|what|your|lots)\\w+,
                (?:afraid|scared) of (?:flying|(?!\\w+ing|th)\\w+), originally from,
                moving to (?!the|an?\\b|step)\\w+"""),
            i_am + rf"an? (?:[\w-]+ ){{0,3}}{any_of(professions)}",
            # "I like" and "I love" are too often about the work at hand, in any language.
            i_adverbs
            + r"(?:don'?t |do not |no longer )?(?:really )?"
            + r"(?:prefer|hate|dislike|can'?t stand)"
            + r"(?!.*(?:,| (?:the|his|her|better|there)\b)|(?<!prefer) to )"
            + rf" (?!{vague})\w",
            i_adverbs
            + r"(?!.* (?:the|into)\b)"
            + r"(?:always|never|usually|normally|only|mostly) "
            + any_of(f"""{orders}, fly, eat, drink, take, work, travel, drive, buy, cook, wear,
                stay, go, code, pay, read, sit, order, wake"""),
            i_adverbs
            + r"(?!.* the\b)(?:don'?t|do not|can'?t|cannot|no longer) "
            + any_of(
                """eat, drink, drive, smoke, own an? (?:car|tv), swim, fly, speak,
                work (?:on )?(?:\\w+days|weekends)"""
            ),
            i_adverbs + any_of("fly (?:aisle|window|economy|business)"),
            i_adverbs
            + any_of("""live (?:in|near|with|alone),
                work (?:at|for|as|from home|remotely|nights), speak,
                own an?, drive an?, grew up, was born, (?:just )?moved to,
                eat (?:meat|fish) (?:now|again), keep (?:kosher|halal), use a wheelchair"""),
            i_adverbs
            + r"have (?:an? |\d+ |two |three |four )?(?:[\w-]+ ){0,3}"
            + any_of("""allergy, allergies, intolerance, diabetes, asthma, adhd, dyslexia, co?eliac,
                kids, son, sons, daughters?, dogs?, cats?, twins""")
            + r"(?! (?!and|but|who|named|called|aged|to|at|so)\w)",
            rf"(?:{i_adverbs}|we (?:all |only |always |never )?)(?:use"
            rf"|deploy (?:with|to|on|via)|host on"
            rf"|code in) (?!{vague}|the |an? |`|.* and \S+ \S+ \S|.*where\b)\w",
            r"(?:my|our) (?:team|company) (?:only |always "
            r"|never )?(?:uses|deploys|works|prefers)\b",
            r"my name is [\w-]+(?: (?!in|on|at)[\w-]+)?(?:[,.!]|$| and )",
            r"my (?:birthday|time ?zone|native language|pronouns|blood type|favou?rite [\w ]{2,25}"
            r"|preferred [\w ]{2,25}|(?:main|default) (?:editor"
            r"|shell)|(?:long.term |life )?(?:dream"
            r"|ambition)|long.term goal|goal (?:for |this |next )[\w ]{2,15}) (?:is|are) \w",
            r"my goal is to .*\b(?:years?|20\d\d|someday|marathon)\b",
            rf"my {any_of(relatives)}(?:'s (?:name|birthday) is| (?:\w+ )?(?:is|are) (?:called"
            rf"|named|allergic"
            r"|vegan|vegetarian|diabetic|\d)| has an? \w+ allergy)",
            r"(?:you can )?call me (?!when|if|back|at|later|tomorrow|crazy|an? )\w+",
            rf"(?:you (?:should|must) |i want you to )?(?:always|never|don'?t ever) "
            rf"(?!give up|.* (?:if|while|when the)\b|{program_order}){any_of(orders)}",
            r"i(?:'d| would) rather .*\b(?:in general|as a rule)\b",
            rf"as an? (?:[\w-]+ )?(?:vegan|vegetarian|diabetic|{any_of(professions)}),? i\b",
            r"(?:from now on|going forward(?! with)|in (?:the )?future,)\W+\w+ \w+",
        ),
        needs_name=r"\b(?:i|we|i'?m|am) (?:also |just |now )?"
        + any_of("(?:live|based) in, learning, studying, mov(?:ed|ing) to, speak, use"),
        transient=r"\b"
        + any_of("""today, tonight, tomorrow, yesterday, right now, for now, at the moment, here,
            just kidding, jk, above, below, it, this(?! year), these(?! days), those,
            them, yet, so far,
            that(?<!remember that)(?<!mind that)(?<!forget that)(?<!note that), still,
            (?:i|we) (?:need|have) to, lol, error, exception, timeout, fail(?:s|ed|ing),
            breaks, broken,
            (?:but|and) (?:the|now|nothing|(?:i |we )?(?:get|got|keep)|i'm getting)"""),
        continuation=any_of("so, not, no, never, ever, and, or, but, which, please, i"),
        request=any_of("""can you, could you, would you, will you, what, which, where, how, any,
            is there, are there, do you, should i, can i, please, suggest, recommend, find,
            give me, help me"""),
        third_party="^"
        + any_of("put, turn, draft, fill, seed, insert, polish, improve, shorten")
        + r"|\b"
        + any_of("""translate, proofread, rewrite, rephrase, summari[sz]e, pretend, role.?play,
            imagine, act as, you are an?, in character,
            (?<!\\bi )(?<!you )(?:wrote|writes|says|said|texted|sent),
            th(?:is|ese) (?:copy|text|sentences?|e?.?mail|message|notes), bio, profile,
            testimonials?,
            paragraphs?, letter, essay, resume, cv, interview, survey, transcript, dialogue,
            write (?:me )?an? (?:\\w+ )?(?:story|poem|letter|bio|post|monologue|email),
            (?:fix|check|correct) (?:the|my) (?:grammar|spelling),
            here(?:'s| is) (?:the|an?|what|his|her|their), forwarded, pasted?, samples?, dummy,
            placeholder, fixtures?, (?:use|take|with|put|add) (?:this|these), below, the following,
            (?:my|a|the) (?:character|persona|protagonist),
            (?:review|e?.?mail|message|comment|post|letter|note|reply|feedback) (?:from|by)"""),
        constraint=r"allerg|intoleran|\b(vegan|vegetari|celiac|coeliac|diabet|colou?r.?blind"
        r"|halal|kosher)|\b(never|must|can.?t|cannot|don.?t (eat|drink|drive))\b",
        goal=r"\b(goal|aim|dream|training for|saving|learning|studying|planning)\b",
        preference=r"\b(prefer\w*|like|love|hate|dislike|enjoy|favou?rit[eoa]s?|always"
        r"|usually|rather|from now on)\b",
        letter_opening=r"(?:from|subject) ?:|dear \w",
        personal=r"^(?:(?!(?:we|our|use|never|always|stop|don'?t)\b)\S+ ){0,5}?"
        r"(?:i\b(?!(?:'d| would) (?:\w+ )?(?:rather|prefer)| (?:really )?(?:don'?t |do not )?"
        r"(?:ever )?want| said| told)|im\b|my (?!team|company)|(?:the )?user\b)"
        r"|\b(?:call me|answer|reply|respond|answers|replies|responses|apologi[sz]ing)\b"
        r"|\b(?:all|every|any)(?: of)?(?: my)? (?:projects?|repos?)\b",
        self_introduction=r"remember|about me|in mind|\bmy (preferences|rules)|ground rules",
    )


LANGUAGE = Language(
    code="en",
    time_words=_TIME_WORDS,
    query_words=_QUERY_WORDS,
    ranking_cues=_RANKING_CUES,
    topic_cues=_TOPIC_CUES,
    fact_words=_FACT_WORDS,
    fact_patterns=_fact_patterns,
)
