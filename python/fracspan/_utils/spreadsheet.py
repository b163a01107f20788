"""The apostrophe that keeps a spreadsheet from evaluating a CSV cell as a formula."""

import re

# Leading apostrophes are part of the pattern, which makes the escaping reversible.
_FORMULA_PATTERN = r"'*(?:\s*[-=+@]|[\t\r])"


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if it begins like a formula and is no signed integer."""
    is_formula = re.match(_FORMULA_PATTERN, text) and not re.fullmatch(r"[-+]\d+", text)
    return f"'{text}" if is_formula else text


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formula` added, if there is one."""
    return cell[1:] if cell.startswith("'") and escape_formula(cell[1:]) == cell else cell
