"""Finds the name and the address in a cell, as people type them and mail programs copy them."""

import re

_TOKEN = re.compile(r'[^\s<>()\[\],;:"“”]+')
_ADDRESS = re.compile(r"[\w%+'&=#-]+(?:\.[\w%+'&=#-]+)*@(?:[\w-]+\.)+[^\W\d_][\w-]+")
_LONGEST_ADDRESS = 254
_AROUND_A_NAME = " ,;:|-\u2013\u2014"
_QUOTES = {'""', "''", "“”"}
_SUFFIX = re.compile(r"(?:jr|sr|ii|iii|iv|ph\.?d|hijo)\.?", re.I)
_LIST_MARK = re.compile(r"^(?:\d{1,4}(?:\.-|[.)])(?: |(?=[^\W\d_]))|\d{1,4} - |[-*\u2013] |[•·] ?)")


def is_address(text: str) -> bool:
    return len(text) <= _LONGEST_ADDRESS and bool(_ADDRESS.fullmatch(text))


def has_address(text: str) -> bool:
    return bool(_addresses(text))


def name_and_address(text: str) -> tuple[str, str | None]:
    """Split text such as `Name <address>`. Without exactly one address, all of it is the name."""
    found = _addresses(text)
    if len(found) != 1:
        return text, None
    address, start, end = found[0]
    before, after = _name_before(text[:start]), text[end:].lstrip('>)]"”' + _AROUND_A_NAME)
    return before or _unquoted(after), address.lower()


def recipients(line: str) -> list[str]:
    """Split `Ana <a@…>, Ben <b@…>` or `a@…; b@…` into people. Any other line gives none."""
    found, people, previous = _addresses(line), [], 0
    for address, start, end in found:
        before = line[previous:start].lstrip(">")
        name = _name_before(before)
        if name and not before.endswith("<"):
            return []
        people.append(f"{name} <{address}>")
        previous = end
    return people if len(found) > 1 and not line[previous:].strip(">.;, ") else []


def without_list_mark(line: str) -> str:
    return _LIST_MARK.sub("", line)


def name_parts(name: str) -> list[str]:
    """Split a name at its commas, leaving out suffixes such as `Jr.`. A formula stays whole."""
    if name.startswith(("=", "+", "@", "<")):
        return [name]
    parts = [part.strip() for part in name.split(",") if part.strip()]
    return [part for part in parts if not _SUFFIX.fullmatch(part)]


def given_name_first(name: str) -> str:
    """Turn `Ruiz, Ana` into `Ana Ruiz`, and leave anything else as it was written."""
    parts = name_parts(name)
    if len(parts) != 2 or any(part.isdigit() for part in parts):
        return name.strip(", ")
    suffixes = [part.strip() for part in name.split(",") if _SUFFIX.fullmatch(part.strip())]
    return " ".join([parts[1], parts[0], *suffixes])


def _addresses(text: str) -> list[tuple[str, int, int]]:
    """Return each address, with where it starts and ends."""
    if "@" not in text:
        return []
    tokens = ((token[0].strip("'").rstrip("."), *token.span()) for token in _TOKEN.finditer(text))
    return [token for token in tokens if is_address(token[0])]


def _name_before(text: str) -> str:
    name = text.removesuffix("mailto:").rstrip("<([").strip(_AROUND_A_NAME)
    return "" if name in ('"', "“") else _unquoted(name)


def _unquoted(name: str) -> str:
    return name[1:-1].strip() if len(name) > 1 and name[0] + name[-1] in _QUOTES else name
