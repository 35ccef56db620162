"""Korean word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DatePattern, Language, QueryWords

_CASE = "에서|에게|한테|으로|부터|까지|처럼|보다|이랑|하고|이라고|라고|이라는|라는|[에로와과랑]"
_PARTICLE = f"들?(?:(?:{_CASE})[는은도만의]?|[이가을를은는의도만])|들"
_LIGHT_VERB = (
    "(?:했|됐|되었|하였|였|이었)(?:[다어지나고던는을]|어요|나요|는데|는지|습니다)"
    "|[하되](?:[다는고기면지자며]|려고|려면|나요|세요)|[합됩입]니다|[해돼](?:[요서야줘]|주세요)?|[한할된될]"
)
# Two syllables must remain, or 회의 and 사과 would lose their last. Few nouns end in 를 or 에서.
ENDINGS = f"(?:(?<=..)(?:{_PARTICLE}|{_LIGHT_VERB})|(?<=.)(?:를|에서|에게))$"

LANGUAGE = Language(
    code="ko",
    query_words=QueryWords(
        opening="뭐 뭘 뭐라고 무엇 무엇을 무슨 언제 왜 어떻게 어디 어디서 누가 기억나",
        function="""뭐 뭘 뭐라고 무엇 무엇을 무슨 언제 왜 어떻게 어디 어디서 누가 어떤 대해 대해서
        대한 관해 관해서 관한 우리 우리가 우리는 내가 나는 제가 네가 그 이 저 좀 것 거 에 에서 에는
        을 를 은 는 가 의 했지 했어 했나 했나요 했어요 했더라 했었지 했죠 했는지 했습니까 한 하기로
        뭐였지 뭐야 뭐했지 뭐했어 있었지""",
        asking="""말했지 말했어 말했나요 얘기했지 얘기했어 이야기했지 이야기했어 논의했지 기억나
        알려줘 보여줘""",
        framing="대화 얘기 얘기를 이야기 이야기를",
        about="대해 대한",
        stock="",
    ),
    date_pattern=DatePattern(
        pattern=r"(?<![가-힣\d])(?P<phrase>오늘|어제|그저께|그제"
        r"|(?:\d{4}년 ?)?\d{1,2}월(?: ?\d{1,2}일)?|\d{4}년(?! ?전)"
        r"|(?P<week>(?:지난|저번|이번) ?주) ?(?P<day>[월화수목금토일])요일"
        r"|(?P<last>지난|저번)? ?(?P<weekday>[월화수목금토일]요일)"
        r"|(?:지난|저번|이번) ?[주달](?!말)|작년|올해"
        r"|\d{1,4} ?(?:일|주|개월|년|시간|분) ?전)"
        r"(?: ?(?P<part>아침|오전|오후|저녁|밤))?(?:(?P<since>부터)|에는|에|의|은|는)?",
        parts={"아침": 0, "오전": 0, "오후": 1, "저녁": 2, "밤": 3},
        weekdays="월화수목금토일",
        rewordings={
            "저번": "지난",
            "지난 ": "지난",
            "이번 ": "이번",
            "그저께": "2일 전",
            "그제": "2일 전",
        },
    ),
)
