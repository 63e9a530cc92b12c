"""The number of an item in a list, in digits, letters or Roman numerals."""

_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


def spelt(count: int, first: str) -> str:
    """`first` is how such a list begins: `a`, `A`, `i`, `I`, `01` or `1`."""
    if first not in ("a", "A", "i", "I") or not 0 < count < 4000:
        return f"{count:02}" if first == "01" else str(count)
    text = ""
    if first.lower() == "a":
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    else:
        for letters, worth in _ROMAN.items():
            times, count = divmod(count, worth)
            text += letters * times
    return text.upper() if first.isupper() else text
