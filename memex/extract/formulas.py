"""MathML and Office's formulas as TeX, so that fractions, powers and roots survive as text."""

import re

from lxml import etree

Element = etree._Element

# For MathML, a number stands for the child in that place.
_MATHML = {
    "mfrac": r"\frac{<0>}{<1>}",
    "msup": "<0>^{<1>}",
    "msub": "<0>_{<1>}",
    "msubsup": "<0>_{<1>}^{<2>}",
    "mover": r"\overset{<1>}{<0>}",
    "munder": r"\underset{<1>}{<0>}",
    "munderover": "<0>_{<1>}^{<2>}",
    "msqrt": r"\sqrt{<all>}",
    "mroot": r"\sqrt[<1>]{<0>}",
    "mtable": r"\begin{matrix}<all>\end{matrix}",
    "mtext": r"\text{<all>}",
    "mspace": " ",
    "semantics": "<0>",
    "maction": "<0>",
    "mphantom": "",
}
# For Office, a name stands for the child or the property of that name.
_OFFICE = {
    "f": r"\frac{<num>}{<den>}",
    "sSup": "<e>^{<sup>}",
    "sSub": "<e>_{<sub>}",
    "sSubSup": "<e>_{<sub>}^{<sup>}",
    "sPre": "{ }_{<sub>}^{<sup>}<e>",
    "rad": r"\sqrt[<deg>]{<e>}",
    "nary": "<chr>_{<sub>}^{<sup>} <e>",
    "func": "<fName> <e>",
    "limLow": r"\underset{<lim>}{<e>}",
    "limUpp": r"\overset{<lim>}{<e>}",
    "acc": r"\overset{<chr>}{<e>}",
    "bar": r"\overline{<e>}",
    "m": r"\begin{matrix}<all>\end{matrix}",
}
_JOINTS = {"mtable": r" \\ ", "mtr": " & ", "mlabeledtr": " & ", "m": r" \\ ", "mr": " & ", "eqArr": r" \\ "}
_DEFAULT_SIGNS = {"nary": "∫", "acc": "^"}
_BINOMIAL = r"{<0> \atop <1>}"
_INVISIBLE = str.maketrans(dict.fromkeys("\u2061\u2062\u2063\u2064\xa0", " "))


def from_mathml(element: Element) -> str:
    name = _name(element)
    parts = [from_mathml(child) for child in element]
    if name == "mfenced":
        joint = element.get("separators", ",")[:1]
        return element.get("open", "(") + joint.join(parts) + element.get("close", ")")
    has_no_bar = name == "mfrac" and re.fullmatch(r"0\D*", element.get("linethickness", ""))
    own = " ".join((element.text or "").split()).translate(_INVISIBLE)
    values = {str(number): part for number, part in enumerate(parts)}
    values["all"] = own + _JOINTS.get(name, "").join(parts)
    return _filled(_BINOMIAL if has_no_bar else _MATHML.get(name, "<all>"), values)


def from_office(element: Element) -> str:
    name = _name(element)
    if name == "t":
        return (element.text or "").translate(_INVISIBLE)
    parts = [(_name(child), from_office(child)) for child in element if not _name(child).endswith("Pr")]
    settings = {_name(one): next(map(str, one.attrib.values()), "") for one in element.iterfind(f"{{*}}{name}Pr/*")}
    texts = [text for _, text in parts]
    if name == "d":
        return settings.get("begChr", "(") + settings.get("sepChr", "|").join(texts) + settings.get("endChr", ")")
    values = {"chr": _DEFAULT_SIGNS.get(name, ""), **settings, **dict(parts), "all": _JOINTS.get(name, "").join(texts)}
    if settings.get("type") == "noBar":
        return _filled(_BINOMIAL, {"0": values.get("num", ""), "1": values.get("den", "")})
    return "" if name == "del" else _filled(_OFFICE.get(name, "<all>"), values)


def _name(element: Element) -> str:
    return re.sub(r".*[}:]", "", str(element.tag))


def _filled(template: str, values: dict[str, str]) -> str:
    def value(place: re.Match[str]) -> str:
        text = values.get(place["name"], "")
        if place["before"]:
            return f"{place['before']}{text}{place['after']}" if text else ""
        # Without braces, a power of a sum would seem to be a power of its last term.
        is_base = template.startswith(("^", "_"), place.end())
        return (f"{{{text}}}" if is_base and len(text) > 1 else text) + place["after"]

    return re.sub(r"(?P<before>[_^]\{|\[)?<(?P<name>\w+)>(?P<after>[}\]]?)", value, template)
