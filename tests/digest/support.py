import tomllib

from benchmarks.digest_cases import FIXTURES
from memex.digest import digest

FORMS = tomllib.loads((FIXTURES / "reports.toml").read_text(encoding="utf-8"))
_WORDS = "account billing cart delivery email feed gateway history invoice journal kiosk ledger metrics notify"
WORDS = _WORDS.split()


def text_of(output, **options):
    text = output if isinstance(output, str) else "".join(f"{line}\n" for line in output)
    return digest(text.encode(), ref="r1234567", **options).text
