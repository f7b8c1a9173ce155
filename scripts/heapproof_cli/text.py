"""Text for people. It needs no package, since `build` runs in images that lack rich."""


def printable(text: str) -> str:
    """A file name or an assertion's text must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
