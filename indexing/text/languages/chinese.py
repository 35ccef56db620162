"""Chinese word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DatePattern, Language

LANGUAGE = Language(
    code="zh",
    question_phrases="我们|我們|你还记得|还记得|(?:讨论|討論|聊|说|說|谈|談)[了过過]|什么|什麼|关于|關於|[吗嗎呢]$",
    particles="的",
    date_pattern=DatePattern(
        pattern=r"(?P<phrase>(?:\d{4}年)?\d{1,2}月\d{1,2}[日号]|[去今]年"
        r"|[今昨前]天|(?P<week>[上本这]个?(周|星期))(?P<day>[一二三四五六日])"
        r"|[上本这]个?[周月]|(?P<weekday>(星期|周)[一二三四五六日天])"
        r"|(\d{1,4}"
        r"|(?<![一二三四五六七八九十百])[一两二三四五六七八九十]) ?(天|周|个月|小时|分钟)前)"
        r"(?P<part>早上|上午|下午|晚上)?",
        parts={"早上": 0, "上午": 0, "下午": 1, "晚上": 3},
        weekdays="一二三四五六日",
        rewordings={"个周": "周", "个星期": "周", "星期": "周", "两": "二"},
        digits="一二三四五六七八九十",
    ),
)
