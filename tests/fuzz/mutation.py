"""Changes that keep most of a text's structure, so that a fair part of the results gets past the parser."""

import re

from tests.fuzz.seeds import VALUES

_VALUE = re.compile(rb"(?<=>)[^<\n]+(?=</)|(?<=[:=] )[^\n,{}\[\]]+|(?<==)[^\n,<\]]+|(?<=\")[^\"\n]*(?=\"[,\n}\]])")
_WORD = re.compile(rb"[\w-]+")
_JOINT = re.compile(rb"(?<=[>\n,{\[])|(?<=[:-] )|(?=[<\n])")
_BLOCK = re.compile(rb"<(property|queue|subClusterIdInfo)>.*?</\1>|(?m:^( *)\S.*?\n(?=(?!\2 )))|(?m:^).*?\n", re.DOTALL)


def mutated(rng, data, other, words):
    """`other` is a second text to borrow from, and `words` are the format's own."""

    def some(pattern, text):
        return rng.choice(list(pattern.finditer(text)) or [re.match(b"", text)])

    def block(text):
        return _BLOCK.search(text, text.rfind(b"\n", 0, rng.randint(0, len(text))) + 1) or re.match(b"", text)

    def value():
        text = rng.choice(VALUES).encode()
        return rng.choice([text, text, b'"%s"' % text])

    place, new = rng.choice(
        [
            (lambda: some(_VALUE, data), value),
            (lambda: some(_VALUE, data), lambda: some(_VALUE, other)[0]),
            (lambda: some(_WORD, data), value),
            (lambda: some(_WORD, data), lambda: some(_WORD, rng.choice([data, other]))[0]),
            (lambda: some(_VALUE, data), lambda: rng.choice(words).encode()),
            (lambda: some(_JOINT, data), lambda: rng.choice(words).encode()),
            (lambda: block(data), bytes),
            (lambda: re.compile(b"").match(data, block(data).end()), lambda: block(rng.choice([data, other]))[0]),
        ]
    )
    start, end = place().span()
    return data[:start] + new() + data[end:]
