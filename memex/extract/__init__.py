"""HTML, PDF and notebooks to Markdown. Hooks import this package, so its slow parts load on first use."""

from memex.extract.page import Page

__all__ = ["Page", "html_to_markdown"]


def html_to_markdown(html: str, url: str = "") -> Page:
    """The content of an HTML page without its navigation. Links are resolved against `url`."""
    from memex.extract.html.convert import convert

    return convert(html, url)
