import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memex.extract import html_to_markdown
from tests.support.programs import FIXTURES

URL = "https://docs.example.com/guide/kettle.html"
GENERATORS = ["sphinx", "mkdocs", "docbook", "asciidoc", "docusaurus", "javadoc", "rustdoc", "handwritten"]
NOSCRIPT_REFRESH = '<noscript><meta http-equiv="refresh" content="1; url=2.1/"></noscript>'
PROSE = f"<p>{'Words that make up the body of the page. ' * 10}</p>"


def markdown(html):
    return html_to_markdown(html, URL).markdown


def fixture(name):
    return html_to_markdown((FIXTURES / f"pages/{name}.html").read_text(), URL)


def code_in(text):
    return [token.content for token in MarkdownIt().parse(text) if token.type == "fence"]


@pytest.mark.parametrize("generator", GENERATORS)
def test_documentation_keeps_its_structure_and_loses_its_navigation(generator):
    page = fixture(generator)
    assert page.title == "Kettle guide"
    assert page.markdown.startswith("# Kettle")
    assert "\n## Boiling {#boiling}\n" in page.markdown
    assert '\n```python\nif heat < 100:\n    boil("*now*")\n\npour()\n```\n' in page.markdown
    assert "| Tea | Degrees |\n| --- | --- |\n| green | 80 |" in page.markdown
    assert "[safety notes](https://docs.example.com/guide/safety.html#steam)" in page.markdown
    assert "MARGIN" not in page.markdown
    assert not page.obstacle


def test_each_entry_of_a_reference_is_a_section():
    assert "### kettle.pour(cups) {#kettle.pour}\n\nPour into *cups*." in fixture("sphinx").markdown


@pytest.mark.parametrize("box", ['class="note"', 'class="admonition warning"', 'role="note"'])
def test_the_title_of_a_call_out_starts_no_section(box):
    text = markdown(f'<h2>Options</h2><div {box}><h3>Note</h3>Mind it.</div><dl><dt id="a">--all<dd>Everything.</dl>')
    assert text == "## Options\n\n**Note**\n\nMind it.\n\n### --all {#a}\n\nEverything.\n"


def test_a_heading_further_down_in_a_call_out_stays_a_heading():
    assert "\n### Schemas\n" in markdown('<div class="admonition"><p>New in 1.4</p><h3>Schemas</h3>Text.</div>')


def test_a_version_badge_stays_with_its_own_heading():
    assert "## Boiling {#boiling}\n\n1.2.0" in fixture("rustdoc").markdown


def test_an_article_loses_its_comments_and_keeps_its_anchors():
    text = fixture("article").markdown
    assert "lighting the towpath" in text
    assert "## What it cost {#cost}" in text
    assert "https://docs.example.com/reports/flood" in text
    assert "MARGIN" not in text


def test_an_article_keeps_a_table_that_has_no_head():
    table = "<table><tr><td>2021<td>14 floods<tr><td>2022<td>19 floods</table>"
    assert "| --- | --- |\n| 2022 | 19 floods |" in markdown(f"<article>{PROSE}{table}{PROSE}</article>")


def test_a_method_called_source_keeps_its_name():
    assert (
        markdown('<h4>fn <a class="fn" href="#m">source</a>() <a class="srclink" href="x">[src]</a></h4>')
        == "#### fn source()\n"
    )


def test_a_table_of_contents_is_known_by_its_heading():
    links = "".join(f'<li><a href="#s{n}">Section number {n}</a></li>' for n in range(3))
    assert markdown(f"{PROSE}<section><h2>Table of contents</h2><ul>{links}</ul></section>") == markdown(PROSE)


@pytest.mark.parametrize("html", ['<a href="/b"><h2>Next</h2></a>', '<h2><a href="/b">Next</a></h2>'])
def test_a_heading_that_leads_to_another_page_keeps_its_link(html):
    assert markdown(html) == "## Next\n\n<https://docs.example.com/b>\n"


def test_links_in_the_navigation_are_still_known():
    assert "https://docs.example.com/guide/genindex.html" in fixture("sphinx").links


@pytest.mark.parametrize(
    "html",
    [
        f'{PROSE}<section id="navigation"><h2>Navigation</h2><p><a href="a">kept</a></p></section>',
        f'{PROSE}<section id="footer"><h2>Footer</h2><p>kept</p></section>',
        f'<div class="has-sidebar with-footer">{PROSE}kept</div>',
        f'{PROSE}<aside class="note">This is kept.</aside>',
        f'{PROSE}<h2>See also</h2><p><a href="a">kept</a> <a href="b">b</a> <a href="c">c</a></p>',
        f'{PROSE}<p>Read the <a class="external" href="a">source</a>, kept.</p>',
        '<h1>Manual</h1><div class="toc"><ul><li><a href="one.html">kept</a></li></ul></div>',
        f"<main></main>{PROSE}kept",
        f"<html><body>{PROSE}</body></html><p>kept</p>",
        "<title>t</title><main><p>kept</p></main>",
        f"<form>{PROSE}kept</form>",
        "<h2><button>kept</button></h2>",
        "<div><font>" * 400 + "kept",
        "<ul><li>a" * 1000 + "kept",
        "<table><tr><th>a</th><th>b</th></tr><tr><td colspan=999999999>kept</td></tr></table>",
        '<p><math alttext="kept"><mi>x</mi></math></p>',
    ],
    ids=lambda html: html.replace(PROSE, "")[:40],
)
def test_content_that_resembles_navigation_or_is_badly_nested_is_kept(html):
    assert "kept" in markdown(html)


@pytest.mark.parametrize("hiding", ["hidden", 'style="display: none"', 'aria-hidden="true"', 'class="sr-only"'])
def test_text_that_a_reader_cannot_see_is_left_out(hiding):
    assert "unseen" not in markdown(f"{PROSE}<div {hiding}>unseen</div>")


@given(
    st.text(" \t\n`#>-*_|<&a\\é", min_size=1).map(lambda text: f"x{text}x"),
    st.sampled_from(["ul><li", "blockquote", "dl><dd", "div", "b"]),
)
def test_any_code_comes_through_exactly_wherever_it_stands(code, wrapper):
    escaped = code.replace("&", "&amp;").replace("<", "&lt;")
    assert code_in(markdown(f"<{wrapper}><p>before</p><pre>{escaped}</pre><p>after</p>")) == [f"{code}\n"]


def test_code_in_a_table_cell_is_also_given_exactly():
    text = markdown("<table><tr><th>Call</th><th>Use</th></tr><tr><td>f</td><td><pre>a\n  b</pre></td></tr></table>")
    assert "| f | `a b` |" in text
    assert code_in(text) == ["a\n  b\n"]


def test_two_dialects_in_one_block_become_two_blocks():
    text = markdown('<pre><code class="language-mjs">import a</code><code class="language-cjs">require(a)</code></pre>')
    assert text == "```mjs\nimport a\n```\n\n```cjs\nrequire(a)\n```\n"


TAGS = ["p", "pre", "h2", "table", "tr", "td", "th", "ul", "li", "dl", "dt", "main", "a", "code", "nav", "math"]
TAGS += ["svg", "mfrac", "template", "button", "article", "sub"]
PIECES = st.sampled_from(
    [f"<{end}{tag}>" for tag in TAGS for end in ("", "/")]
    + [
        '<a href="#x">',
        '<a href="http://[">',
        '<dt id="a b">',
        '<img alt="&#1;" src=x>',
        "&#1;",
        "&#xfdd0;9&#xfdd1;",
        "word ",
        "<td rowspan=2 colspan=2>",
        '<script type="math/tex">a</script>',
        '<script type="math/mml"></script>',
        '<div hidden id="S"><template id="B"></template>',
        '<script>$RC("B","S")</script>',
        '<div role="tablist"><b role="tab">',
        '<div role="tabpanel">',
        '<span class="katex" data-math="&#1;">',
        '<i aria-label="&#1;"></i><iframe src="&#1;" title="&#1;"></iframe>',
        "\0",
        "<x:y {a}=1>",
    ]
)


@given(st.lists(PIECES, max_size=40))
def test_tag_soup_never_fails(pieces):
    assert "\ufdd0" not in markdown("".join(pieces))


@pytest.mark.parametrize(
    ("html", "obstacle"),
    [
        ('<h1>Sign in</h1><form><input name="user"><input type="password"></form>', "login"),
        ('<title>App</title><div id="root"></div><script src="app.js"></script>', "script"),
        ("<noscript>Enable JavaScript.</noscript><div>Acme</div><script></script>", "script"),
        ("<p>Loading…</p><script></script>", "script"),
        ("<title>Just a moment...</title><p>Wait</p>", "robot"),
        ("<title>Making sure you're not a bot!</title>" + PROSE, "robot"),
        ('<h1>Sign in to continue</h1><a href="/o">Continue with Acme</a>', "login"),
        ('<h1>Log in to your account</h1><form><input type="email"></form>', "login"),
        (f'<title>Acme | Sign in</title><form><input type="password"></form>{PROSE}', "login"),
        ('<form><table><tr><th>Kennwort<td><INPUT TYPE="PASSWORD"></table></form>', "login"),
        ('<div class="modal"><input type="password"></div>', "login"),
        ('<div id="root"></div><p>Copyright Acme Corporation. All rights reserved.</p><script></script>', "script"),
        ("<div>Chargement…</div><script></script>", "script"),
        ('<div id="app"><h1>Version</h1><p>2.3.1</p></div><script></script>', ""),
        ("<h1>Loading data</h1><p>Call load(path).</p><script></script>", ""),
        ("<h1>FAQ</h1><p>It works without JavaScript.</p><script></script>", ""),
        ("<noscript>Enable JavaScript for comments.</noscript><h1>Hours</h1><p>9-17</p><script></script>", ""),
        ('<header><input type="password"></header><main><h1>2.1</h1><p>Fixes a crash.</p></main>', ""),
        ('<div hidden><input type="password"></div><h1>2.1</h1><p>Fixes a crash.</p>', ""),
        ('<input type="password"><ul>' + '<li><a href="/p">a package</a>' * 60, ""),
        ("<title>Sign in</title><h1>Sign in</h1><p>Run acme login.</p>", ""),
        ("<title>Just a Moment</title><p>The kettle sings.</p>", ""),
        ('<meta http-equiv="refresh" content="5; url=kettle.html"><p>Step 3 of 9</p>', ""),
        ('<meta http-equiv="refresh" content="0; url=pot.html">', "refresh"),
        (f'{NOSCRIPT_REFRESH}<script>go()</script><body>Redirecting to <a href="2.1/">2.1/</a>...', "refresh"),
        (f'{NOSCRIPT_REFRESH}<script>go()</script><body><div id="root"></div>', "script"),
        (f'{PROSE}<form><input type="password"></form>', ""),
        ("<p>The port is 80.</p><script>count()</script>", ""),
        (f'<div id="root">{PROSE}</div><noscript>Enable JavaScript.</noscript><script></script>', ""),
    ],
)
def test_only_a_page_with_nothing_to_read_is_an_obstacle(html, obstacle):
    assert html_to_markdown(html, URL).obstacle == obstacle


@pytest.mark.parametrize("name", ["table-contents", "related", "search-options"])
def test_a_table_of_links_with_named_columns_is_content(name):
    table = '<table><tr><th>Package<th>Size<tr><td><a href="/k">kettle-utils</a><td><a href="/s">195,000</a></table>'
    assert "| [kettle-utils]" in markdown(f'{PROSE}<div class="{name}">{table}</div>{PROSE}')


@pytest.mark.parametrize(
    "sample",
    [
        '<div class="fragment"><div class="line">if (hot)</div>\n<div class="line">  *pour();</div>\n'
        '<div class="line">rest();</div>\n<div class="ttc">A tooltip</div></div>',
        '<div style="white-space: pre;"><div>if (hot)</div><div>  *pour();</div><div>rest();</div></div>',
        "<p><code>if (hot)\n  *pour();\nrest();</code></p>",
        "<div><code>if (hot)<br>  *pour();<br>rest();</code></div>",
    ],
)
def test_a_sample_outside_pre_is_a_code_block(sample):
    assert code_in(markdown(PROSE + sample)) == ["if (hot)\n  *pour();\nrest();\n"]


def test_wrapped_code_stays_in_its_sentence():
    assert markdown("<p>Run <code>a\nb\nc</code> now.</p>") == "Run `a b c` now.\n"


def test_hooks_can_import_the_package_without_its_slow_parts():
    code = "import sys, memex.fetch.failed_urls, memex.fetch.cache"
    code += "; print({'httpx', 'lxml', 'memex.index'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("package", "page"),
    [
        ("python3.11-doc", "library/json.html"),
        ("postgresql-doc-15", "datatype-numeric.html"),
        ("sqlite3-doc", "json1.html"),
        ("git-doc", "git-rebase.html"),
        ("mkdocs-doc", "user-guide/writing-your-docs.html"),
    ],
)
def test_a_real_manual_loses_nothing(package, page):
    from benchmarks.fetch_extraction import PACKAGES, misses, truth

    folder, navigation = PACKAGES[package]
    file = Path("/usr/share/doc", folder, page)
    if not file.exists():
        pytest.skip(f"{package} is not installed")
    expected = truth(file.read_text(), navigation)
    assert expected.headings and expected.code and expected.navigation
    assert not any(misses(expected, markdown(file.read_text())).values())


@pytest.mark.parametrize("wrapper", ["header", 'div class="section-header"'])
def test_a_heading_that_is_only_a_link_is_kept(wrapper):
    heading = f'<{wrapper}><h2><a href="/releases/2">Release 2.0</a></h2></{wrapper.split()[0]}>'
    assert "Release 2.0" in markdown(f"<main><h1>News</h1><article>{heading}{PROSE}</article></main>")


def test_a_heading_does_not_take_the_anchor_of_the_one_before():
    text = markdown('<div id="top"><header><h1>Guides</h1></header><div><h2>Firing</h2><p>Heat.</p></div></div>')
    assert "# Guides {#top}\n\n## Firing\n" in text


def test_stray_text_between_the_cells_of_a_layout_is_kept():
    assert "stray" in markdown("<table role=presentation><tr><td>a</td>stray<td>b</td></tr></table>")
