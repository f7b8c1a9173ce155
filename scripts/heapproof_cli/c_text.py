"""C and C++ as text, for what no compiler's output tells."""
import re
from pathlib import Path

COMMENT_OR_LITERAL = re.compile(
    r"(/\*.*?\*/|//(?:\\\r?\n|[^\n])*|\\\r?\n)"
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""", re.S)


def without_comments(text: str, keeps_lines: bool = True) -> str:
    """With spaces in their place, and in that of each backslash that continues a line. Unless it
    keeps the lines, they are joined as the preprocessor joins them."""
    blanked = r"[^\r\n]" if keeps_lines else r"(?s)."
    return COMMENT_OR_LITERAL.sub(
        lambda match: re.sub(blanked, " ", match[0]) if match[1] else match[0], text)


def code_of(*files: Path) -> str:
    return "\n".join(without_comments(file.read_text(errors="surrogateescape")) for file in files)
