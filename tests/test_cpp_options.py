"""Compares docs/cpp-options.md with the option structs in the public C++ headers."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
STRUCT_PATTERN = r"(?ms)^struct (\w+Options|PreprocessingParameters)\b[^{]*\{(.*?)^\};"


def iter_fields(body):
    """Yield the name, type and default of each data member, without the prefix ``std::``."""
    for statement in re.sub(r"//.*|std::", "", body).split(";")[:-1]:
        type_name, declarators = re.fullmatch(r"(?s)\s*(\w+(?:<.*>)?) (.*)", statement).groups()
        if type_name == "static":
            continue
        for declarator in re.split(r", (?![^{]*\})", declarators):
            name, default = re.fullmatch(r"(\w+)(?: = )?(.*)", declarator).groups()
            yield name, type_name, "" if default == "nullopt" else default


def read_header_fields():
    return {
        struct_name: list(iter_fields(body))
        for path in (ROOT / "cpp" / "include" / "fracspan").glob("*.hpp")
        for struct_name, body in re.findall(STRUCT_PATTERN, path.read_text("utf-8"))
    }


def read_documented_fields():
    page = (ROOT / "docs" / "cpp-options.md").read_text("utf-8")
    return {
        struct_name: re.findall(r"(?m)^\| `(\w+)` \| `(.+?)` \| (?:`(.+?)`|empty) \| \w", section)
        for struct_name, section in re.findall(r"(?ms)^### (\w+)$(.*?)(?=^#|\Z)", page)
    }


def test_reference_has_every_field_with_its_type_and_default():
    expected = read_header_fields()
    assert ("spans", "Spans", "10") in expected["MtecmOptions"]
    assert read_documented_fields() == expected
