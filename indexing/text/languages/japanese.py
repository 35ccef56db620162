"""Japanese word lists. schema.py describes the fields."""

from indexing.text.languages.schema import FactPatterns, FactWords, Language, TopicCues
from indexing.text.languages.time_words import (
    AFTERNOON,
    AUTUMN,
    EARLY,
    EVENING,
    FEW,
    LATE,
    MID,
    MIDDAY,
    MORNING,
    NEEDS_CLAUSE_END,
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
        "digit": series("〇|零 一 二 三 四 五 六 七 八 九", 0),
        "spelled": {1: "元"},
        "scale": {10: "十", 100: "百", 1000: "千"},
        "nth": {1: "最初|初めて"},
        "nth_first": "第",
        "nth_mark": "回目|番目|つ目|度目",
        "count": {FEW: "数"},
        "weekday": series(
            "月曜日|月曜|(月) 火曜日|火曜|(火) 水曜日|水曜|(水) 木曜日|木曜|(木) 金曜日|金曜|(金)"
            " 土曜日|土曜|(土) 日曜日|日曜|(日)",
            0,
        ),
        "weekend": "週末|土日",
        "season": {WINTER: "冬", SPRING: "春", SUMMER: "夏", AUTUMN: "秋"},
        "part": {
            MORNING: "朝|午前|午前中|早朝",
            MIDDAY: "昼|お昼",
            AFTERNOON: "午後|昼間|昼過ぎ",
            (16, 19): "夕方",
            EVENING: "晩",
            NIGHT: "夜|夜間",
            (22, 29): "深夜|夜中",
            SMALL_HOURS: "未明",
        },
        "noon": {12: "正午"},
        "now": "今|現在",
        "unit": {
            TimeUnit.SECOND: "秒|秒間",
            TimeUnit.MINUTE: "分|分間",
            TimeUnit.HOUR: "時間",
            TimeUnit.DAY: "日|日間",
            TimeUnit.WEEK: "週|週間",
            TimeUnit.MONTH: "月|ヶ月|ケ月|か月|カ月|ヵ月|箇月|ヶ月間|か月間|カ月間|ヵ月間",
            TimeUnit.QUARTER: "四半期",
            TimeUnit.YEAR: "年|年間",
        },
        "era": {1912: "大正", 1926: "昭和", 1989: "平成", 2019: "令和"},
        "year_mark": "年",
        "month_mark": "月",
        "day_mark": "日|号",
        "hour_mark": "時",
        "minute_mark": "分",
        "minutes": {30: "半"},
        "shifted": {
            (TimeUnit.DAY, 0): "今日|本日|きょう",
            (TimeUnit.DAY, -1): "昨日|きのう",
            (TimeUnit.DAY, -2): "一昨日|おととい|おとつい",
            (TimeUnit.DAY, -3): "一昨昨日|一昨々日|さきおととい",
            (TimeUnit.DAY, 1): "明日|あした",
            (TimeUnit.DAY, 2): "明後日|あさって",
            (TimeUnit.WEEK, 0): "今週",
            (TimeUnit.WEEK, -1): "先週|前週",
            (TimeUnit.WEEK, -2): "先々週|先先週",
            (TimeUnit.WEEK, 1): "来週",
            (TimeUnit.MONTH, 0): "今月|当月",
            (TimeUnit.MONTH, -1): "先月|前月",
            (TimeUnit.MONTH, -2): "先々月|先先月",
            (TimeUnit.MONTH, 1): "来月",
            (TimeUnit.QUARTER, 0): "今四半期",
            (TimeUnit.QUARTER, -1): "前四半期",
            (TimeUnit.YEAR, 0): "今年|本年|ことし",
            (TimeUnit.YEAR, -1): "去年|昨年|前年",
            (TimeUnit.YEAR, -2): "一昨年|おととし",
            (TimeUnit.YEAR, 1): "来年",
        },
        "nth_part": {
            (0, MORNING): "今朝|けさ",
            (0, EVENING): "今晩",
            (0, NIGHT): "今夜",
            (-1, NIGHT): "昨夜|昨晩|ゆうべ|夕べ",
            (-2, NIGHT): "一昨夜|一昨晩",
        },
        "nth_weekend": {0: "今週末", -1: "先週末", -2: "先々週末", 1: "来週末"},
        "recent": {
            (3, 3, TimeUnit.HOUR): "さっき|先ほど|先程",
            (2, 2, TimeUnit.WEEK): "先日|こないだ",
        },
        "duration": {(6, 6, TimeUnit.MONTH): "半年"},
        "sessions": {-1: "前回", -2: "前々回"},
        "this": "この|今の|その|今回の|現在の",
        "last": "前|この前",
        "past": "過去|直近|最近",
        "these": "ここ|この",
        "next": "次の|今度の",
        "ago": "前|まえ|ほど前|くらい前|ぐらい前",
        "about": "約",
        "final": "最後|最終",
        "portion_last": {
            EARLY: "上旬|初旬|初め|初頭",
            MID: "中旬|半ば",
            LATE: "下旬|末|の終わり",
            (0, 2): "前半|上半期|上期",
            (1, 2): "後半|下半期|下期",
        },
        "direction_last": {-1: "前", 1: "後|次"},
        "to": "から|より",
        "and": "と",
        "range_end": "まで|間|までの間|にかけて",
        "side_last": {
            "since": "から|以降|以来|以後",
            "until": "まで|以前",
            "before": "より前",
            "after": "より後",
        },
        "session": "セッション|会話|チャット",
        "counter": "回|つ|個",
        "latest": "最後|最新",
        "s": "の",
        "at_last": "に",
        "around_last": "頃|ごろ",
        "cue_last": "に|の|は|頃|ごろ",
        "particle": "に|は|で|も|中|頃|ごろ",
        "noun": "問題|対応|分|後|以上|以下|かかる|ごと|おき",
        "every": "毎週|毎週の|毎月|毎月の|毎年|毎年の|毎日|毎日の|毎朝|毎晩",
        "idiom": "優先日|宛先日"
        "|今日は|今晩は|今日子|今日的|明日香|一日中|1日中|一日に|1日に|一日の|1日の"
        "|一時的|一時停止|三日月|五月雨"
        "|五月病|5月病|五月蝿|四日市|八日市|十分に|十分な|名前|事前|直前|以前の"
        "|手前|きょうだい|きょうみ|きょうと",
    },
    ambiguous={
        NEEDS_CUE: "週末|土日",
        ONLY_ALONE: "冬|春|夏|秋|朝|午前|午前中|早朝|昼|お昼|午後"
        "|昼間|昼過ぎ|夕方|晩|夜|夜間|深夜|夜中"
        "|未明|正午",
        NEEDS_CLAUSE_END: "今日は|今晩は",
        ONLY_AS_PART: "今|現在|(月)|(火)|(水)|(木)|(金)|(土)|(日)",
    },
)

_TOPIC_CUES = TopicCues(
    decision="に決め|と決め|決定し|に決定|ことにし|にしよう|にしましょう|にします|で行こう|でいこう|"
    "で行きま|でいきま|を採用|今後は",
    promise="約束し|約束す|ておきます|ておくね|ておくよ|までに送|までにや|までに終|までに提出|"
    "後でや|あとでや|やります|対応します|送ります",
    correction="訂正|間違えた|間違えまし|間違いで|間違ってい|ではなく|じゃなくて|^違う|^違います|^いや、|"
    "^やっぱり|^やはり|勘違い",
    unsure="決めていな|決めてな|決まっていな|かもしれ|ますか|ですか|しょうか|ようかな",
    new_subject="ところで|話は変わ|話変わ|別件|別の話|それはそうと|^次の話",
    same_subject="それ|その|^でも|^はい|^いいえ|^いや|^じゃあ|^では|^あと|^なぜ|^やっぱり|代わりに",
    looking_back="覚えて|思い出|っけ|前回|この前|以前|さっき|先日|話した|話しました|言った|言ってた|"
    "言いました|言っていた|決めた|決めました",
    catching_up="どこまで|前回の続き|この前の続き|昨日の続き|続きから",
    as_before="と同じように|と同じ方法|と同じやり方|前回と同様",
    instruction="ないで|必ず|常に|禁止|ではなく|じゃなく|代わりに|やめて|使って|だけ",
    request="ください|もらえ|くれ|お願い",
    unresolved="まだ|直って|動かない|同じエラー|戻して|だめ|ダメ",
    resuming="続き|続け|どこまで",
    filler="お願 了解 確認 大丈 丈夫",
    spaced=False,
)

_FACT_WORDS = FactWords(
    common_terms="好き",
    stop_pattern="覚えて(おいて|いて)?(ください)?|私[はがの]|僕[はがの]|です|があります|がある",
    particle_pattern="[はがをのにでも]",
    negation_pattern="(では|じゃ)?(ありません|ません|ない)",
)


def _fact_patterns() -> FactPatterns:
    end = r"(?:なん)?(?:です|だ|である|でした)?(?:よ|ね)?\W*$"
    please = r"(?:ください|下さい|ほしい|欲しい|ね)?(?:です)?\W*$"

    return FactPatterns(
        lead_in="ちなみに|ところで|あと|それと|実は|こんにちは",
        remember=r".{4,}(?:覚えて(?:おいて|いて)?|覚えといて)" + please + "|覚えておいて.{6,}",
        lasting=(
            r".*アレルギー(?:が(?:あります|ある)|持ち|を持っています)?" + end,
            r".*(?:ベジタリアン|[ビヴ]ィ?ーガン|菜食主義者?|左利き|糖尿病|乳糖不耐症)" + end,
            r".+(?:が|は)(?:一番|とても)?(?:大好き|大?嫌い|苦手)" + end,
            r"(?:私|僕|俺)は.+(?:好き|好み)(?:ではありません|じゃない)?" + end,
            r".+(?:に住んで|で働いて|に勤めて|として働いて|を勉強して|を目指して|を飼って)い?(?:ます|る)"
            + end,
            r".+(?:に引っ越しました|と申します|を好みます|(?:食べ(?:られ|れ)?|飲[みめ])(?:ません|ない))"
            + end,
            r"(?:(?:私|僕|妻|夫|息子|娘|犬|猫|今年)の)(?:名前|誕生日|目標|夢)は.+|(?:夢|誕生日)は.+",
            r"(?:私|僕)は.*(?:エンジニア|看護師|教師|学生|医師|医者|デザイナー|弁護士|研究者|歳|派)"
            + end,
            r".*(?:いつも|普段).+(?:を使って|を選んで)い?ます\W*$",
            r".*(?:(?:常に|いつも(?![の通]|ありがと|.*、)|は必ず|今後は?|これからは).+(?:[てで]|こと)|絶対に.+ないで)"
            + please,
            r".+と呼んで" + please,
        ),
        needs_name="(?!)",
        # Of likes, homes and jobs, any subject but the speaker's own is someone or something else.
        transient="^(?!私|僕|俺|自分|今|普段|実は|[^は]*(?:のが|で|に)は).{1,12}は.*(?:が大?(?:好き|嫌い|苦手)|働いて|住んで)"
        "|前の|さっき|[番つ]目の|最[初後]の|(?:案|デザイン|色|名前|レイアウト|感じ)が|(?:方|ほう)が好"
        "|エラー|今日|今夜|今晩|明日|昨日|今回|今は|とりあえず|ここ|[こそあ]の|[こそあ]れ[がはを]|っち|冗談|そうです",
        continuation="(?!)",
        request="何か|おすすめ|どう",
        third_party="翻訳|英訳|訳して|添削|要約して|校正|なりきって|演じて|のふりを|次の文|以下の",
        constraint="アレルギー|ベジタリアン|[ビヴ]ィ?ーガン|禁止|絶対|ないで"
        "|られ(ない|ません)|飲め(ない|ません)",
        goal="目標|目指|勉強|夢は",
        preference="好き|嫌い|苦手|好み|いつも|常に|必ず|今後|派",
        letter_opening="件名 ?:",
        personal="私|僕|俺|アレル|住|好|嫌|苦手|タリアン|名前|誕生日|目標|妻|夫|娘|息子|食|飲|答え",
        self_introduction="覚えて|私について",
    )


LANGUAGE = Language(
    code="ja",
    time_words=_TIME_WORDS,
    question_phrases="について|に関して|覚えて(?:いますか|います|いる|ますか|る)?|教えて(?:ください)?|私たち|"
    "(?:話|はな)(?:しました|していた|してた|した|し合った)(?:こと|内容)?|言(?:いました|っていた|ってた|った)|"
    "(?:何|なに)を?(?:しました|した)|(?:何|なに|なん)[をのがだでて]?(?![\u4e00-\u9fff])|何(?=[話言])|どんな|"
    "(?:^|の)続き(?:から|を)?(?:やって|やろう|始めて|お願い(?:します)?)?(?![\u3041-\u9fff])|"
    "見せて(?:ください)?|"
    "でしたか|ですか|だっけ|っけ|の(?:話|こと|会話|件)(?![\u4e00-\u9fff])",
    particles="から|まで|って|[のをはがにでともへか]",
    topic_cues=_TOPIC_CUES,
    fact_words=_FACT_WORDS,
    fact_patterns=_fact_patterns,
)
