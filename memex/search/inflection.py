"""How the forms of a word begin, in the languages that the index does not stem."""

import re

from memex.search import terms
from memex.search.words import VIETNAMESE
from memex.search.words import stem as stem_of

_LONGEST = 6
_SHORTEST = {"hindi": 2, "turkish": 3}
_SEPARABLE = "ab|an|auf|aus|ein|mit|nach|vor|zu|zuruck|hinzu|fest|her|um"
_NASAL = "[ङञणनम]्(?=[क-घच-झट-ढत-धप-भ])"

# A stem that does not stay the same in all forms. Each rule gives one more beginning, on folded text.
_CHANGES = {
    "german": [
        (f"^({_SEPARABLE}|)ge(?=.{{3}})(.*?)t?$", r"\1\2"),  # gespeichert, speichern
        (f"^({_SEPARABLE})zu(?=.{{3}})", r"\1"),  # auszuführen
        (f"^({_SEPARABLE}|(?!be|ent|er|ver|zer|{_SEPARABLE}))(?!ge|zu)(?=.{{3}})", r"\1ge"),
        ("(?<![aeq])([aou])e", r"\1"),  # Muenchen
    ],
    "spanish": [
        ("z$", "c"),  # luz, luces
        ("(?<=[aeiou])c$", "z"),
        ("c$", "qu"),  # busco, busque
        ("qu$", "c"),
        ("ie(?=[^aeiou]+$)", "e"),  # cierra, cerrar
        ("(?<![gq])ue(?=[^aeiou]+$)", "o"),
    ],
    "russian": [
        ("(?<=.[^аеиоуыэюя])[ое]([кцнл])$", r"\1"),  # список, списка
        ("(?<=[^аеиоуыэюяжчшь])([кн])$", r"о\1"),
        ("(?<=[^аеиоуыэюя])ь?([кц])$", r"е\1"),
    ],
    "greek": [("^ε(?=.{3,}[ψξσ]$)(.*).$", r"\1"), ("(?<=.{4})[ζξψσ]$", "")],  # έγραψε, γράφει
    "turkish": [(f"{one}$", other) for one, other in zip("pbkgtd", "bpgkdt", strict=True)],  # kitabı
    "hindi": [(_NASAL, "ं"), ("ं(?=[त-ध])", "न्"), ("ं(?=[प-भ])", "म्")],  # हिन्दी, हिंदी
}
_ARABIC_ENDING = re.compile("(?<=...)(?:ات|ان|ون|ين|يه|ت?(?:ها|هم|ه)|ي|ا)$")
_HINDI_ENDING = re.compile("(?<=..)(?:ु?एं|ूं)$")


def beginnings(word: str, language: str) -> tuple[str, ...]:
    """Folded, the word's own first. There are none for a word that has no other forms."""
    text = terms.fold(word)
    if language == VIETNAMESE or len(text) < 3 or text[-1].isdigit():
        return ()
    if language == "arabic":
        return _arabic(word, text)
    stem = terms.fold(stem_of(_HINDI_ENDING.sub("", text) if language == "hindi" else word.lower(), language))
    shortest = _SHORTEST.get(language) or (2 if language == "greek" and len(text) == 3 else 3 if len(text) < 6 else 4)
    stem = text[: max(terms.shared_start(text, stem), shortest)]
    stem = stem[:-1] if len(stem) > 4 and stem[-1] in "аяие" else stem  # удалять, удалить, удаление
    others = (re.sub(old, new, stem) for old, new in _CHANGES.get(language, ()))
    # What is put in front does not count towards the length.
    cut = [other[: _LONGEST + 2 * other.startswith("ge")] for other in others if len(other) > 2]
    return (own := stem[:_LONGEST], *(other for other in dict.fromkeys(cut) if not other.startswith(own)))


def _arabic(word: str, text: str) -> tuple[str, ...]:
    """Prepositions, "and" and a verb's person are letters at a word's start."""
    stem = _ARABIC_ENDING.sub("", text)[:_LONGEST]
    has_article = len(terms.compose(word)) - len(text) > 1
    bare = stem[1:] if not has_article and len(stem) > 3 and stem[0] in "بلوفكيتان" else stem
    letters = "يت" if bare != stem and stem[0] in "يتان" else "بل"
    return tuple(dict.fromkeys([stem, bare, *(letter + bare for letter in letters)]))
