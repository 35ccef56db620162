"""The words of a question that are not its subject, a table per language, without accents."""

import msgspec


class QueryWords(msgspec.Struct, frozen=True):
    code: str
    opening: frozenset[str]
    """Words that make a query a question."""
    function: frozenset[str]
    asking: frozenset[str]
    """Ways to ask what was said."""
    framing: frozenset[str]
    """Asking words that can also be a subject: "our session", but "the session cookie"."""
    about: frozenset[str]
    stock: frozenset[str]
    """Ways to ask in words that apart are subjects, joined by `+`: "catch me up"."""


def _language(code: str, **tables: str) -> QueryWords:
    return QueryWords(code, **{name: frozenset(words.split()) for name, words in tables.items()})


ENGLISH = _language(
    "en",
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
    about="about regarding",
    stock="""catch+me+up fill+me+in bring+me+up+to+speed show+me show+us give+me tell+me find+me
        continue resume pick+up pick+it+up carry+on
        we+left+off i+left+off you+left+off we+leave+off
        i+leave+off""",
)
FRENCH = _language(
    "fr",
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
)
SPANISH = _language(
    "es",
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
)
GERMAN = _language(
    "de",
    opening="woruber wann warum wie welche welcher erinnerst haben",
    function="""am an auf das dem den der dich die du ein eine einen es fur habe haben hast hat ich
        im in ist mit sich uber und uns von wann war warum was welche welcher wie wir wo woruber zu
        zum zur""",
    asking="besprochen gesprochen gesagt geredet erinnerst erwahnt diskutiert",
    framing="gesprach sitzung gemacht",
    about="uber",
    stock="zeig+mir zeige+mir",
)
ITALIAN = _language(
    "it",
    opening="cosa perche quale quali ricordi abbiamo",
    function="""a abbiamo al alla che come con cosa dei del della di e gli ha hai ho il in la le mi
        nel nella per perche quale quali quando su sul sulla ti un una""",
    asking="detto parlato discusso ricordi",
    framing="conversazione sessione fatto",
    about="su sul sulla",
    stock="mostrami",
)
PORTUGUESE = _language(
    "pt",
    opening="qual quais onde lembra lembras falamos",
    function="""a ao as com como da de do e em eu foi na no nos o onde os para por quais qual quando
        que sobre um uma voce""",
    asking="falamos falei falou dissemos disse conversamos discutimos lembra lembras",
    framing="conversa sessao fizemos",
    about="sobre",
    stock="mostra-me mostre-me me+mostra me+mostre",
)
LANGUAGES = (ENGLISH, FRENCH, SPANISH, GERMAN, ITALIAN, PORTUGUESE)

# Japanese and Chinese have no spaces to split at, so these are cut out of the text.
UNSPACED_ASKING = (
    "について|に関して|覚えて(?:いますか|います|いる|ますか|る)?|教えて(?:ください)?|私たち|"
    "(?:話|はな)(?:しました|していた|してた|した|し合った)(?:こと|内容)?|言(?:いました|っていた|ってた|った)|"
    "(?:何|なに)を?(?:しました|した)|(?:何|なに|なん)[をのがだでて]?(?![\u4e00-\u9fff])|何(?=[話言])|どんな|"
    "(?:^|の)続き(?:から|を)?(?:やって|やろう|始めて|お願い(?:します)?)?(?![\u3041-\u9fff])|"
    "見せて(?:ください)?|"
    "でしたか|ですか|だっけ|っけ|の(?:話|こと|会話|件)(?![\u4e00-\u9fff])|"
    "我们|我們|你还记得|还记得|(?:讨论|討論|聊|说|說|谈|談)[了过過]|什么|什麼|关于|關於|[吗嗎呢]$"
)
_HIRAGANA = "\u3041-\u3096"
PARTICLES = f"(?<![{_HIRAGANA}])(?:から|まで|って|[のをはがにでともへか的]){{1,2}}(?![{_HIRAGANA}])"
