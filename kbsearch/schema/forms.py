"""The one form in which text is searched, however it was typed or saved. Pages and queries both pass through here."""

import re
import unicodedata

# Invisible inside a word: the soft hyphen, the word joiner and the byte-order mark.
_UNUSUAL = re.compile("[\u00ad\u2060\ufeff\u2010\u2011]")
_REPLACEMENTS = {"\u2010": "-", "\u2011": "-"}
# Full-width letters and digits, and half-width katakana. Full-width punctuation is ordinary, and never searched.
_OTHER_WIDTH = re.compile("[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]+")
_HANGUL = re.compile("[\uac00-\ud7a3]")
# The engines take `API를` for one word. A zero-width space parts it from its particle, and shows nothing.
_BESIDE_HANGUL = re.compile("(?<=[A-Za-z0-9])(?=[\uac00-\ud7a3])|(?<=[\uac00-\ud7a3])(?=[A-Za-z0-9])")


def plain_form(text: str) -> str:
    if text.isascii():
        return text
    text = _UNUSUAL.sub(lambda found: _REPLACEMENTS.get(found[0], ""), text)
    text = unicodedata.normalize("NFC", _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text))
    return _BESIDE_HANGUL.sub("\u200b", text) if _HANGUL.search(text) else text


def one_line(text: str) -> str:
    already_is = text.isprintable() and "  " not in text  # Most text, and much quicker to check than to redo.
    return text.strip() if already_is else " ".join(text.split())
