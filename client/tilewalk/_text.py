"""Users' text on a terminal."""

import unicodedata


def printable(text: str) -> str:
    """On one line, with whatever a terminal might obey written out as an escape."""
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cf", "Cs", "Zl", "Zp") else each
        for each in text
    )
