"""Write an Office equation on one line, as a programmer would type it: `(a+b)/2`, `x^2`, `sqrt(y)`."""

from xml.etree.ElementTree import Element

# For each construct, its parts by their tags. A part that is left out takes its mark with it.
_LAYOUTS = {
    "f": (("", "num"), ("/", "den")),
    "sSup": (("", "e"), ("^", "sup")),
    "sSub": (("", "e"), ("_", "sub")),
    "sSubSup": (("", "e"), ("_", "sub"), ("^", "sup")),
    "limLow": (("", "e"), ("_", "lim")),
    "limUpp": (("", "e"), ("^", "lim")),
}
_SEPARATORS = {"m": "; ", "eqArr": "; ", "mr": ", "}


def linear_math(element: Element) -> str:
    name = element.tag.rpartition("}")[2]

    def part(tag: str) -> str:
        return "".join(map(linear_math, element.iterfind(f"{{*}}{tag}")))

    def setting(tag: str, default: str) -> str:
        found = element.find(f"{{*}}{name}Pr/{{*}}{tag}")
        return default if found is None else next(iter(found.attrib.values()), default)

    def marked(*parts: tuple[str, str]) -> str:
        return "".join(mark + _grouped(text) for mark, tag in parts if (text := part(tag)))

    if name == "t":
        return element.text or ""
    if name in _LAYOUTS:
        return marked(*_LAYOUTS[name])
    if name == "func":
        return f" {part('fName')} {part('e')}"
    if name == "rad":
        return f"({part('e')})^(1/{degree})" if (degree := part("deg")) else f"sqrt({part('e')})"
    if name == "nary":
        return f"{setting('chr', '∫')}{marked(('_', 'sub'), ('^', 'sup'))} {part('e')}"
    if name == "d":
        inner = setting("sepChr", "|").join(map(linear_math, element.iterfind("{*}e")))
        return setting("begChr", "(") + inner + setting("endChr", ")")
    return "" if name == "del" else _SEPARATORS.get(name, "").join(filter(None, map(linear_math, element)))


def _grouped(text: str) -> str:
    is_one = text.isdigit() or text.isalpha() or len(text) == 1 or (text.rfind("(") == 0 and text.endswith(")"))
    return text if is_one else f"({text})"
