"""The quick way of spelling out non-ASCII characters agrees with the general one."""

from random import Random

from indexing.text.normalize import indexed_text


def test_a_text_is_indexed_alike_with_few_and_with_many_other_characters():
    chance, many = Random(1), " αβγδεζηθικλ"
    alphabet = "ab Z.→—“”…é\u0301ßﬁ™≠½\u00ad\u200d✓İ\ud800\udc00語가\u093f"
    for _ in range(3000):
        text = "".join(chance.choices(alphabet, k=chance.randint(1, 6)))
        assert indexed_text(text) + indexed_text(many) == indexed_text(text + many)
