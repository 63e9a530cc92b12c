import pytest

from memex.extract import html_to_markdown

PROSE = f"<p>{'Words that make up the body of the page. ' * 10}</p>"
OTHER = f"<p>{'A second paragraph tells the rest of the story. ' * 10}</p>"
THIRD = "<math><mfrac><mn>1</mn><mn>3</mn></mfrac><msup><mi>x</mi><mn>2</mn></msup></math>"
TEX = r"$\frac{1}{3}x^{2}$"


def page(html, wrapper="main"):
    return html_to_markdown(f"<{wrapper}><h1>Cost</h1>{PROSE}{html}{OTHER}</{wrapper}>", "https://example.com/a")


@pytest.mark.parametrize("wrapper", ["main", "article"])
@pytest.mark.parametrize(
    ("html", "shown"),
    [
        (THIRD, TEX),
        (
            f'<span class="katex"><span class="katex-mathml">{THIRD}</span><span class="katex-html">31x2</span></span>',
            TEX,
        ),
        (
            f"<mjx-container><svg></svg><mjx-assistive-mml>{THIRD}</mjx-assistive-mml></mjx-container>",
            TEX,
        ),
        (
            '<span class="mwe-math-element"><span style="display: none"><math alttext="a^2"></math></span>'
            '<img src="f.svg" alt="a^2" aria-hidden="true"></span>',
            "$a^2$",
        ),
        (r'<span class="MathJax_Preview">ab</span><script type="math/tex">a\,b \\ c</script>', r"$a\,b \\ c$"),
        ('<span data-math="a_i"><span class="katex">ai</span></span>', "$a_i$"),
        (
            "<math><mroot><mi>x</mi><mn>3</mn></mroot><msqrt><mi>a</mi><mi>b</mi></msqrt></math>",
            r"$\sqrt[3]{x}\sqrt{ab}$",
        ),
        ("<math><msup><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mi>n</mi></msup></math>", "${a+b}^{n}$"),
        ("<m:math><m:msub><m:mi>x</m:mi><m:mi>i</m:mi></m:msub></m:math>", "$x_{i}$"),
        ("log<sub>2</sub>n x<sub>i</sub> 10<sup>3</sup>", "log₂n x~i~ 10^3^"),
        (r"\(x^2\)", r"\(x^2\)"),
        ('<svg role="img" aria-label="Included"></svg>', "Included"),
        (f'<span class="mathjax">first {THIRD}</span>', f"first {TEX}"),
        ('<span data-math="true">plain</span>', "plain"),
        ("<mjx-container><mjx-math><mjx-c>13</mjx-c></mjx-math></mjx-container>", "[formula, layout lost: 13]"),
        ("<button>Save</button>", "Save"),
    ],
)
def test_a_formula_or_a_symbol_keeps_its_meaning(html, shown, wrapper):
    assert f"It is {shown} here." in page(f"<p>It is {html} here.</p>", wrapper).markdown


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("<svg><title>Included</title></svg>", "Included"),
        ('<span class="sr-only">Yes</span><svg aria-hidden="true" class="check"></svg>', "Yes"),
        ('<span title="Yes"><i class="fa fa-check" aria-hidden="true"></i></span>', "Yes"),
        ('<i class="fa fa-check" aria-hidden="true"></i>', "[check icon]"),
        ('<svg viewbox="0 0 9 9"><use href="#icon-x"></use></svg>', "[x icon]"),
        ('<img src="/i/tick.png">', "[tick icon]"),
        ('<svg x="0"><path d="M0"></path></svg>', "[unnamed icon 1]"),
        ('<span aria-hidden="true">✓</span>', "✓"),
        ('<input type="checkbox" checked>', "[x]"),
        ('<span class="no-wrap px-2"></span>', ""),
    ],
)
def test_an_icon_gives_its_label(cell, shown):
    assert f"| SSO | {shown} |" in page(f"<table><tr><th>Feature<th>Pro<tr><td>SSO<td>{cell}</table>").markdown


def test_a_cell_is_repeated_wherever_it_spans():
    head = "<tr><th rowspan=2>Plan<th colspan=2>Limit<tr><th>Day<th>Month"
    body = "<tr><td colspan=99>Paid<tr><td rowspan=0>Basic<td>1<td rowspan=2>30<tr><td>2<tr><td colspan=2>none"
    assert (
        "| Plan | Limit | Limit |\n| --- | --- | --- |\n| Plan | Day | Month |\n| Paid |  |  |\n"
        "| Basic | 1 | 30 |\n| Basic | 2 | 30 |\n| Basic | none | none |\n"
    ) in page(f"<table>{head}{body}</table>").markdown


def test_spans_cannot_make_a_small_page_huge():
    table = f"<table><tr><th>a<th>b<tr>{'<td colspan=50 rowspan=0>x' * 200}{'<tr><td>y' * 2000}</table>"
    assert len(page(table).markdown) < 3_000_000


@pytest.mark.parametrize(
    "html",
    [
        '<button aria-controls="a">More</button><p>Or not.</p><div id="a" hidden>It is kept.</div>',
        '<div class="accordion"><div style="display:none">It is kept.</div></div>',
        '<div role="region" data-state="closed" hidden>It is kept.</div>',
        '<div class="tab-pane" aria-hidden="true">It is kept.</div>',
        '<div id="more" hidden>It is kept.</div><script>show("more")</script>',
        '<div x-show="open" style="display: none">It is kept.</div>',
        '<x-card><template shadowrootmode="open"><p>It is kept.</p></template></x-card>',
        '<div><button aria-expanded="false">It is kept.</button><div hidden>The answer.</div></div>',
        '<div style="--footer-display: none">It is kept.</div>',
        "<details><summary>More</summary>It is kept.</details>",
        "<table><tr><th>a<th>b<tr hidden><td>It is kept.<td>1</table>",
        "<svg><text>Client</text><text>It is kept.</text><text>Server</text></svg>",
    ],
)
def test_what_a_script_would_reveal_is_kept(html):
    assert "It is kept." in page(html).markdown


def test_each_tab_comes_under_its_name():
    bar = '<div role="tablist"><button role="tab">npm</button><button role="tab">pip</button></div>'
    panels = '<div role="tabpanel">Run one.</div><div role="tabpanel" hidden>Run two.</div>'
    assert "\n\n**npm**\n\nRun one.\n\n**pip**\n\nRun two.\n\n" in page(f"<div>{bar}{panels}</div>").markdown


def test_a_streamed_block_takes_the_place_of_its_fallback():
    read = html_to_markdown(
        '<main><h1>Limits</h1><!--$?--><template id="B:0"></template><p>Loading…</p><!--/$--><p>End.</p></main>'
        '<div hidden id="S:0"><p>Ten a day.</p><template id="P:1"></template></div><div hidden id="S:1">Or more.</div>'
        '<script>$RS("S:1","P:1")</script><script>$RC("B:0","S:0")</script>'
    )
    assert (read.markdown, list(read.gaps)) == ("# Limits\n\nTen a day.\n\nOr more.\n\nEnd.\n", [])


def test_an_article_keeps_its_captions_and_the_footnotes_below_it():
    notes = '<div class="footnotes"><ol><li>Net of tax.</li></ol></div>'
    figure = '<figure><img src="a.png" alt="Deck"><figcaption>In May</figcaption></figure>'
    text = html_to_markdown(f"<main><article>{PROSE}{figure}{OTHER}</article></main>{notes}").markdown
    assert "In May" in text and "Net of tax." in text


@pytest.mark.parametrize(
    ("html", "gap"),
    [
        ("<div>Loading prices…</div><script></script>", "JavaScript"),
        ("<table><tr><th>Plan<th>Price</table><script></script>", "JavaScript"),
        ('<iframe src="/prices" title="Prices"></iframe>', "frame"),
        ('<script type="application/ld+json">{"isAccessibleForFree": false}</script>', "subscribers"),
        ('<span class="katex"><span aria-hidden="true">31x2</span></span>', "formulas"),
        (f'<div id="comments"><p>{"I do not agree with this at all. " * 30}</p></div>', "Comments"),
    ],
)
def test_signs_of_missing_content_are_named(html, gap):
    assert [gap in sentence for sentence in page(html, "article").gaps] == [True]


def test_a_whole_page_names_no_gap():
    assert not page('<h2>Loading</h2><iframe src="/count" width="0"></iframe><script></script>').gaps


def test_a_heading_that_is_never_closed_does_not_take_in_the_page():
    assert "## Limits\n\nWords that" in page(f"<div><h2>Limits</h1><ul></ul>{PROSE}</div>").markdown


@pytest.mark.parametrize(
    ("icon", "shown"),
    [
        ('<svg aria-hidden="true"></svg><span class="sr-only">Not included:</span>', "Not included:"),
        ('<span role="img" aria-label="Not included"><svg aria-hidden="true"></svg></span>', "Not included"),
        ('<span aria-hidden="true">✗</span>', "✗"),
    ],
)
def test_an_icon_in_a_list_gives_its_label(icon, shown):
    assert f"- {shown} SSO" in page(f"<ul><li>{icon} SSO</ul>").markdown


def test_icons_with_no_label_can_be_told_apart():
    tick, cross = (f'<td><span><svg><path d="{drawing}"></path></svg></span>' for drawing in ("M1", "M2"))
    found = page(f"<table><tr><th>Feature<th>Free<th>Pro<th>Max<tr><td>SSO{cross}{tick}{tick}</table>")
    assert "| SSO | [unnamed icon 1] | [unnamed icon 2] | [unnamed icon 2] |" in found.markdown
    assert "no label" in found.gaps[0]


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ('<p>Up to <span class="tooltip">500 MB</span> each</p>', "Up to 500 MB each"),
        ("<p>Up to <code>2<sup>31</sup>-1</code></p><h2>O(n<sup>2</sup>)</h2>", "`2^31^-1`\n\n## O(n^2^)"),
        ('<p><span style="text-decoration: line-through">$30</span> $10</p>', "~~$30~~ $10"),
        ('<ol type="a"><li>rent<li><p>fees</p></ol>', "(b) fees"),
        ('<ol type="I" start="4"><li>rent</ol>', "(IV) rent"),
        ("<ol><li>rent<li value=7>fees<li>tax</ol>", "- (1) rent\n- (7) fees\n- (8) tax"),
        ("<ol reversed><li>new<li>old</ol>", "- (2) new\n- (1) old"),
        ('<div><p>Pro</p><div class="card-footer">12 EUR a month</div></div>', "12 EUR a month"),
        ("<table><tr><th>Plan<th>Price<tr><td>Max<td><button>Ask sales</button></table>", "| Max | Ask sales |"),
        ("<table><tr><td><h2>Members</h2><tr><td>int<td>size()<tr><td>void<td>clear()</table>", "int size()\n\nvoid"),
        ('<pre><span class="line remove">a = 1</span><span class="line add">a = 2</span></pre>', "- a = 1\n+ a = 2"),
    ],
)
def test_text_keeps_what_its_markup_means(html, shown):
    assert shown in page(html).markdown


@pytest.mark.parametrize(
    "html",
    [
        '<h1>Manual</h1>{prose}<div class="toc"><ul>{items}</ul></div>',
        "<div><h1>Manual</h1>{prose}</div><div><ul>{items}</ul></div>",
        "<div>{prose}<table>{rows}</table></div>",
    ],
)
def test_the_links_that_a_page_is_there_to_give_are_kept(html):
    links = [f'<a href="/{number}">Chapter {number}</a>' for number in range(60)]
    items, rows = ("".join(tag + link for link in links) for tag in ("<li>", "<tr><td>"))
    assert "[Chapter 59]" in html_to_markdown(html.format(prose=PROSE, items=items, rows=rows)).markdown
