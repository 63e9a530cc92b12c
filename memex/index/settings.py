"""The [search] table."""

from dataclasses import dataclass
from typing import ClassVar

from memex import config


@dataclass(frozen=True)
class SearchSettings(config.Section):
    table: ClassVar[str] = "search"

    limit: int = config.project_may(5, config.replace)
    budget: int = config.project_may(4096, config.replace)
    snippet_words: int = config.project_may(64, config.replace)
    max_file_bytes: int = 50 * 2**20
    max_run_bytes: int = 4 * 2**20
    max_pdf_seconds: int = 60
    semantic: bool = False
    model: str = "Xenova/all-MiniLM-L6-v2"

    def __post_init__(self) -> None:
        floors = {"limit": 1, "budget": 512, "snippet_words": 8, "max_run_bytes": 1024, "max_pdf_seconds": 1}
        for name, least in floors.items():
            if getattr(self, name) < least:
                raise ValueError(f"{name} must be at least {least}")
