"""All keys and passwords here are made up, and split so that no scanner takes them for real."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexing.text.secrets import find_secrets, mask_secrets

BODY = "q7Rk2LmZ9xWv4TbN8cYd1HsF6gJp3KaE5uVo"
BLOCK = (
    "-----BEGIN RSA PRIVATE"
    + f" KEY-----\n{BODY}{BODY}\n{BODY}\nAb==\n-----END RSA PRIVATE KEY-----"
)
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + f"zdWIiOiIxIn0.{BODY}"


@pytest.mark.parametrize(
    ("around", "secret", "kind"),
    [
        ("use {} please", "sk-" + "ant-api03-" + BODY, "Anthropic key"),
        ("OPENAI_API_KEY={}", "sk-" + "proj-" + BODY, "OpenAI key"),
        ("キーは{}です", "gh" + "p_" + BODY, "GitHub token"),
        ('"text": "line\\n{}"', "gh" + "p_" + BODY, "GitHub token"),
        ("id {}.", "AK" + "IA" + "Q7RK2LMZ9XWV4TBN", "AWS access key"),
        ("aws_secret_access_key = {}", "/" + BODY + "+b1", "token"),
        ("?key={}&q=1", "AI" + "za" + BODY, "Google key"),
        ("{}", "xox" + "b-1234567890-" + BODY, "Slack token"),
        ("cookie {};", JWT, "JSON web token"),
        ("here:\n{}\nthanks", BLOCK, "private key"),
        ('"private_key": "{}\\n"', BLOCK.replace("\n", "\\n"), "private key"),
        ("{}\nand then it stops", BLOCK.partition("\nAb==")[0], "private key"),
        ("postgres://app:{}@db.internal/shop", "p@ss-w0rd", "password in a URL"),
        ('curl -H "Authorization: Bearer {}"', BODY, "token"),
        ("DB_PASSWORD={}\nDEBUG=1", "swordfish", "password"),
        ('connect(password="{}")', "open-sesame", "password"),
        ('{{"apiKey": "{}"}}', BODY, "token"),
        ("İİ password: {}", "Tr0ub4dor&3", "password"),
        ("My password is {}.", "hunter2!", "password"),
        ("my password is {}", "correcthorsebattery", "password"),
        ("the password for the staging box is {}, ok?", "Bl4ck-sw4n", "password"),
        ('the passphrase is "{}"', "seven green lamps", "password"),
        ("mon mot de passe est {}", "Été2026!", "password"),
        ("le mot de passe du wifi, c'est « {} »", "baguette42", "password"),
        ("mi contraseña es {}", "niño#2026", "password"),
        ("パスワードは{}です", "sakura2026", "password"),
        ("パスワードは「{}」です", "sakura2026", "password"),
    ],
)
def test_finds(around, secret, kind):
    text = around.format(secret)
    assert [(text[s.start : s.end], s.kind) for s in find_secrets(text)] == [(secret, kind)]
    assert mask_secrets(text) == around.format(f"[masked {kind}]")


@pytest.mark.parametrize(
    "text",
    [
        "def login(user: str, password: str) -> Token:",
        "connect(user=user, password=password)",
        'password = os.environ["DB_PASSWORD"]',
        "password = form.password1.data",
        "password = hash_sha256(raw)",
        "DB_PASSWORD=${DB_PASSWORD}",
        'API_KEY="your-api-key-here"',
        "token = tokenizer.encode(text); max_token = 100000",
        '"password": "Enter your password again"',
        "def sign(private_key: ed25519.Ed25519PrivateKey):",
        "if password == other2: pass",
        "postgres://user:password@localhost:5432/db http://localhost:8080/@me",
        "Authorization: Bearer $TOKEN",
        "the task-runner-configuration-for-everything and sk-learn",
        "sk-" + "ant-" + "x" * 40,
        'line.startswith("-----BEGIN PRIVATE' + ' KEY-----")',
        "my password is wrong. The password is required. My password is compromised.",
        "mon mot de passe est incorrect, la clave es importante, パスワードは必須です",
        "PWD=/srv/shop2 commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "my password is [forgotten]",
    ],
)
def test_leaves_ordinary_text(text):
    assert find_secrets(text) == []


@given(st.lists(st.sampled_from([JWT, BLOCK, "password=", "a1b2c3", "İ", " ", "\ud800", '"'])))
def test_spans_are_ordered_and_disjoint(pieces):
    text = "".join(pieces)
    edges = [edge for secret in find_secrets(text) for edge in (secret.start, secret.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
