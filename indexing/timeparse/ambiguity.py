"""What a phrase that may be ordinary words needs before a query reads it as a time.

These are plain bits, since the parser combines them in its inner loop.
"""

SURE = 0
CUE = 1  # a preposition, or to be the whole query: "in March", not "long march"
BREAK = 2  # no content word after it: "on the 3rd we", not "on the 3rd floor"
NOUN = 4  # no unit or compound's head after it: not "in 2000 lines", "last session cookie"
END = 8  # the end of a clause: not "the last time I ran it"
CUE_OR_BREAK = 16  # either will do: "9 may", not "step 9 may fail"
ALONE = 32  # to be the whole query: "morning"
WORD = 64  # so common a word that being the whole query is not enough: "may", "sat"
NEVER = 128  # to be part of a longer phrase: "now", "the first"
HOMOGRAPH = 256  # no sign of the language that has the same word: German "hier"

# The doubts about what follows, which a longer phrase takes over from its last part.
TRAILING = BREAK | NOUN | END | CUE_OR_BREAK
