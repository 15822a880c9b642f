"""Write a cell's value as Excel shows it: `15%`, `00420`, `$249.50`. Dates are always written the ISO way."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from kbsearch.schema.forms import one_line

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|[Ee][+-]0+|.', re.DOTALL)
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_LONGEST_FORMAT = 255


def as_shown(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        plain = str(value) if isinstance(value, int) else f"{value:.15g}"
        is_general = number_format == "General" or not abs(value) < 1e300
        return plain if is_general else one_line(_formatted(Decimal(plain), _sections(number_format)))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else one_line(str(value))


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[list[str]]:
    """The tokens for positive numbers, and perhaps those for negative ones and for zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format[:_LONGEST_FORMAT]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _formatted(number: Decimal, sections: list[list[str]]) -> str:
    # Conditions and fractions are rare, and the bare number is at least never wrong.
    if any(token in ("/", "@") or re.match(r"\[[<>=]", token) for token in sections[0]):
        return str(number)
    chosen = 1 if number < 0 and len(sections) > 1 else 2 if not number and len(sections) > 2 else 0
    tokens = sections[chosen]
    # Some formats mark a negative number by its colour alone.
    is_signed = chosen == 1 and (not tokens or any(mark in _literal(token) for token in tokens for mark in "-−(▼"))
    sign, number = "-" * (number < 0 and not is_signed), abs(number) * 100 ** tokens.count("%")
    if not (places := [at for at, token in enumerate(tokens) if token in _DIGITS]):
        return sign + "".join(str(number) if token == "General" else _literal(token) for token in tokens)
    start, end = places[0] - (tokens[: places[0]][-1:] == ["."]), places[-1] + 1
    if exponent := next((at for at, token in enumerate(tokens) if re.fullmatch("[Ee][+-]0+", token)), 0):
        digits, end = f"{float(number):.{''.join(tokens[:exponent]).partition('.')[2].count('0')}E}", exponent + 1
    else:
        while tokens[end : end + 1] == [","]:  # Each comma after the digits shows thousands.
            number, end = number / 1000, end + 1
        digits = _digits(number, tokens[start : places[-1] + 1])
    return sign + "".join([*map(_literal, tokens[:start]), digits, *map(_literal, tokens[end:])])


def _digits(number: Decimal, mask: list[str]) -> str:
    point = mask.index(".") if "." in mask else len(mask)
    whole_mask, decimals = mask[:point], [token for token in mask[point:] if token in _DIGITS]
    whole, _, fraction = f"{number.quantize(Decimal(10) ** -len(decimals), context=_EXACT):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    whole = whole.lstrip("0").zfill(whole_mask.count("0"))
    if "," in whole_mask:
        whole = f"{int(whole):,}" if whole else ""
    else:  # A mask such as 000-00-0000 is filled from the right.
        left = [*whole]
        filled = [(left.pop() if left else "") if token in _DIGITS else _literal(token) for token in whole_mask[::-1]]
        whole = "".join(left + filled[::-1])
    return f"{whole}.{fraction}" if fraction else whole


def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency, and its locale.
        return token[2:-1].partition("-")[0]
    if len(token) == 1:
        return token
    return {'"': token[1:-1], "\\": token[1:], "_": " "}.get(token[0], "")
