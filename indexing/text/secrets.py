"""Find and mask likely keys and passwords in text.

Every pattern starts at a literal and is bounded or possessive, so matching takes linear time. A
pattern is compiled only once a text contains one of its keywords, to keep the hook fast.
"""

import re
from collections.abc import Iterator
from functools import cache

import msgspec


class SecretMatch(msgspec.Struct, frozen=True):
    """The offsets of a likely secret, and its kind, such as "GitHub token"."""

    start: int
    end: int
    kind: str


_KEY = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"
# Kind, the prefixes that its provider gives it, and what follows. The first to match a place wins.
_PREFIXED = (
    ("Anthropic key", ("sk-ant-",), _KEY + "{20,}+"),
    ("OpenRouter key", ("sk-or-",), _KEY + "{32,}+"),
    ("OpenAI key", ("sk-proj-", "sk-svcacct-", "sk-admin-"), _KEY + "{20,}+"),
    ("API key", ("sk-",), _ALNUM + "{20,}+"),
    ("Stripe key", ("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"), _ALNUM + "{16,}+"),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), _ALNUM + "{20,}+"),
    ("GitHub token", ("github_pat_",), "[A-Za-z0-9_]{22,}+"),
    ("GitLab token", ("glpat-", "gldt-", "glrt-"), _KEY + "{20,}+"),
    ("AWS access key", ("AKIA", "ASIA"), "[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Google key", ("AIza",), _KEY + "{30,}+"),
    ("Google token", ("ya29.", "GOCSPX-"), _KEY + "{24,}+"),
    ("Slack token", ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"), "[A-Za-z0-9-]{12,}+"),
    ("Slack webhook", ("hooks.slack.com/services/",), "[A-Za-z0-9/]{24,}+"),
    ("Discord webhook", ("discord.com/api/webhooks/",), r"\d++/" + _KEY + "{30,}+"),
    ("Hugging Face token", ("hf_",), _ALNUM + "{30,}+"),
    ("Groq key", ("gsk_",), _ALNUM + "{32,}+"),
    ("xAI key", ("xai-",), _ALNUM + "{32,}+"),
    ("Perplexity key", ("pplx-",), _ALNUM + "{32,}+"),
    ("npm token", ("npm_",), _ALNUM + "{32,}+"),
    ("PyPI token", ("pypi-AgE",), _KEY + "{32,}+"),
    ("Docker token", ("dckr_pat_",), _KEY + "{20,}+"),
    ("DigitalOcean token", ("dop_v1_", "doo_v1_"), "[a-f0-9]{40,}+"),
    ("Shopify token", ("shpat_", "shpss_"), "[A-Fa-f0-9]{32,}+"),
    ("SendGrid key", ("SG.",), _KEY + r"{16,32}+\." + _KEY + "{32,}+"),
    ("Vault token", ("hvs.",), _KEY + "{24,}+"),
    ("age key", ("AGE-SECRET-KEY-1",), "[A-Z0-9]{50,}+"),
    ("JSON web token", ("eyJ",), rf"{_KEY}{{8,}}+\.eyJ{_KEY}{{4,}}+\.{_KEY}{{8,}}+"),
)

# Without its END line, as when a paste was cut short, the key ends where its Base64 does.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\[nr])*+(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{0,200}+){0,4}+"
    r"(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)++"
    r"(?:(?:[\sA-Za-z0-9+/=]|\\[nr]){0,200}+-----END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----)?"
)
_URL_PASSWORD = r"://[^\s:/@\"'`]{0,128}+:([^\s/\"'`]{1,256})@[\w\[]"
_HEADER = (
    r"(?:[Bb]earer|[Aa]uthorization\\?[\"']?: ?\\?[\"']?(?:Basic|[Tt]oken)) ([\w.~+/-]{16,}+=*)"
)

# The three below read lower-cased text, which is several times faster than ignoring case.
_PASSWORD_NAMES = ("password", "passwd", "passphrase", "_pwd", "_pass", "pwd=")
_KEY_NAMES = ("secret", "token", "key")
_VALUE = r"""(?:\\?"([^"\\\n]{4,256}+)\\?"|'([^'\n]{4,256}+)'|`([^`\n]{4,256}+)`|(%s{4,256}+))"""
_ASSIGNS = r"""\\?["']?\]?[ \t]{0,8}+(?:=>|:=|[:=])[ \t]{0,8}+""" + _VALUE % r"""[^\s"'`,;\\]"""
_ASSIGNED = (
    ("password", "(?:password|passwd|passphrase|_pwd|_pass|pwd(?==))" + _ASSIGNS),
    ("token", r"(?:secret|token|(?:api|access|secret|private|account|auth)[_ -]?key)" + _ASSIGNS),
)
_PASSWORD_WORDS = (
    "password",
    "passphrase",
    "mot de passe",
    "mdp",
    "contrase",
    "clave",
    "パスワード",
)
_PASSWORD_IN_PROSE = (
    r"(?:pass(?:word|phrase)(?: (?:for|to|of|on)(?: [^\s]{1,40}+){1,4}?)? (?:is|was)(?: now)?"
    r"|(?:mot de passe|mdp)(?: [^\s]{1,40}+){0,4}?(?: est|,? c['’]est| ?:)"
    r"|(?:contrase[ñn]a|clave)(?: [^\s]{1,40}+){0,4}?(?: es|:)"
    r"|パスワード[はが:：][、]?)(?:(?<![a-z])|:? )[ 「«“]{0,3}+"
    + _VALUE
    % "[!#-&(-_a-~\xc0-\u024f]"
)
_PLACEHOLDERS = (
    "example",
    "your",
    "xxxx",
    "***",
    "...",
    "…",
    "placeholder",
    "redacted",
    "forgotten",
)
_PLAIN_WORDS = frozenset(
    {
        "password",
        "passwd",
        "pass",
        "token",
        "secret",
        "changeme",
        "string",
        "none",
        "null",
        "true",
        "false",
    }
)
_CODE = (
    r"[$%<{\[(*&/~-].*|\.\.?/.*|.*\$\{.*|[a-z]+://.*|[A-Z]+(?:_[A-Z0-9]+)+"  # templates, paths
    r"|[a-z]+(?:[_.-][a-z]+)*[_.-](?:password|token|key|secret)s?"  # a field's own name
)
_EXPRESSION = r"[A-Za-z_][\w.:?!>-]*[(\[<].*|[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+\W*"


def find_secrets(text: str) -> list[SecretMatch]:
    """Return the likely secrets, in order and without overlaps."""
    found: list[SecretMatch] = []
    for secret in sorted(_candidates(text), key=lambda secret: (secret.start, -secret.end)):
        if not found or secret.start >= found[-1].end:
            found.append(secret)
        elif secret.end > found[-1].end:
            found[-1] = SecretMatch(found[-1].start, secret.end, found[-1].kind)
    return found


def mask_secrets(text: str) -> str:
    """Replace each likely secret with its kind, such as `[masked password]`."""
    pieces, position = [], 0
    for secret in find_secrets(text):
        pieces += [text[position : secret.start], f"[masked {secret.kind}]"]
        position = secret.end
    return "".join(pieces) + text[position:]


def _candidates(text: str) -> Iterator[SecretMatch]:
    for kind, prefixes, rest in _PREFIXED:
        for prefix in prefixes:
            if prefix in text:
                for match in _prefixed(prefix, rest).finditer(text):
                    if _looks_random(match[1]):
                        yield SecretMatch(*match.span(), kind)
    if "PRIVATE KEY" in text:
        yield from (
            SecretMatch(*m.span(), "private key") for m in _pattern(_PRIVATE_KEY).finditer(text)
        )
    if "://" in text and "@" in text:
        for match in _pattern(_URL_PASSWORD).finditer(text):
            if not _is_placeholder(match[1]):
                yield SecretMatch(*match.span(1), "password in a URL")
    if "earer " in text or "uthorization" in text:
        for match in _pattern(_HEADER).finditer(text):
            if _is_token(match[1]):
                yield SecretMatch(*match.span(1), "token")
    # İ is the one letter whose lower case is longer, which would shift every offset.
    lower = text.replace("İ", "I").lower()
    for cues, (kind, source) in zip((_PASSWORD_NAMES, _KEY_NAMES), _ASSIGNED, strict=True):
        if any(cue in lower for cue in cues):
            yield from _values(text, _pattern(source).finditer(lower), kind, in_prose=False)
    if any(cue in lower for cue in _PASSWORD_WORDS):
        yield from _values(
            text, _pattern(_PASSWORD_IN_PROSE).finditer(lower), "password", in_prose=True
        )


def _values(
    text: str, matches: Iterator[re.Match[str]], kind: str, *, in_prose: bool
) -> Iterator[SecretMatch]:
    """Yield the matched values that look like real secrets rather than code or placeholders."""
    for match in matches:
        start, end = match.span(match.lastindex or 0)
        value, quoted = text[start:end], match.lastindex != 4
        if not quoted:
            if _pattern(_EXPRESSION).fullmatch(value) and not _is_token(value):
                continue
            value = value.rstrip(".,;:?)]}")
        if len(value) < 4 or _is_placeholder(value):
            continue
        if kind == "token":
            # A class can look random too: `key: Ed25519PrivateKey`.
            likely = _is_token(value) and (quoted or not value.endswith(("Key", "Token", "Secret")))
        elif quoted:
            # Labels and messages hold spaces: `"password": "Enter it again"`.
            likely = " " not in value or in_prose or "phrase" in match[0][:10]
        elif in_prose:
            whose = text[max(0, match.start() - 8) : match.start()].lower().split()[-1:]
            mine = whose in (["my"], ["mon"], ["mi"]) and len(value) >= 12 and value.isascii()
            ends = text[start + len(value) :][:1] in ("", ".", "\n")
            likely = _has_digit_or_symbol(value) or (
                mine and ends and value.isalpha() and _is_not_adjective(value)
            )
        else:
            # DB_PASSWORD=swordfish in an environment file, but not password=password in a call.
            named = text[match.start() : start]
            likely = _has_digit_or_symbol(value) or (named.isupper() and named.endswith("="))
        if likely:
            yield SecretMatch(start, start + len(value), kind)


def _is_placeholder(value: str) -> bool:
    lower = value.lower()
    return (
        lower in _PLAIN_WORDS
        or any(word in lower for word in _PLACEHOLDERS)
        or (_pattern(_CODE).fullmatch(value) is not None and not _is_token(value))
    )


def _has_digit_or_symbol(value: str) -> bool:
    return len(value) >= 6 and _pattern(r"[0-9@#$%^&*+=]|!.").search(value) is not None


def _is_not_adjective(word: str) -> bool:
    """Return whether a word lacks an adjective's ending, unlike "my password is compromised"."""
    return not word.endswith(("ed", "ing", "ble", "ive", "ent", "ant", "ous", "ada", "nte", "ect"))


def _is_token(value: str) -> bool:
    return (
        len(value) >= 16
        and _pattern(r"[\w.~+/=-]+").fullmatch(value) is not None
        and len(_pattern(r"[0-9][A-Za-z]|[A-Za-z][0-9]").findall(value)) >= 2
        and _looks_random(value)
    )


def _looks_random(value: str) -> bool:
    return len(set(value)) >= 6 and "xxxxx" not in value.lower()


def _prefixed(prefix: str, rest: str) -> re.Pattern[str]:
    # The look-behind comes second, so that the search can skip from one literal to the next.
    literal = re.escape(prefix)
    return _pattern(rf"{literal}(?:(?<![A-Za-z0-9_-]{literal})|(?<=\\[nt]{literal}))({rest})")


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)
