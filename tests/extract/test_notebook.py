import json

import pytest

from memex.extract import convert


def read(*outputs):
    cell = {"cell_type": "code", "source": ["run()\n", "# ```"], "outputs": outputs}
    book = {"cells": [{"cell_type": "markdown", "source": "# Churn"}, cell], "metadata": {}}
    return convert(json.dumps(book).encode(), "a.ipynb").markdown


def result(**forms):
    return {"output_type": "display_data", "data": {name.replace("_", "/"): text for name, text in forms.items()}}


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ({"output_type": "stream", "text": ["10%\r", "100%\r\n", "accuracy 0.87\n"]}, "```\n100%\naccuracy 0.87\n```"),
        (
            {"output_type": "error", "ename": "KeyError", "evalue": "'a'", "traceback": ["\x1b[31mline 3\x1b[0m"]},
            "```\nline 3\nKeyError: 'a'\n```",
        ),
        (result(text_plain=["   a\n", "0  1"], text_html="<table></table>"), "```\n   a\n0  1\n```"),
        (result(text_plain="<HTML object>", text_html=["<p>Total: 12</p>"]), "Total: 12"),
        (
            result(text_plain="a ... z", text_html="<table><tr><th>a<th>m<th>z</table>"),
            "| a | m | z |\n| --- | --- | --- |",
        ),
        (result(text_plain="Answer()", text_markdown="The total is 913."), "The total is 913."),
        (result(text_markdown=f"![sales](data:image/png;base64,{'iVBO' * 99})"), "![sales](data:image/png;base64,…)"),
        (result(**{"application/vnd.plotly.v1+json": {}}), "[picture]"),
        (result(text_plain="<Figure size 640x480>", image_png="iVBORw0K"), "[picture] <Figure size 640x480>"),
    ],
)
def test_a_cell_is_followed_by_what_it_printed(output, shown):
    text = read(output)
    assert text.startswith("# Churn\n\n````\nrun()\n# ```\n````\n\n")
    assert text.endswith(f"{shown}\n")


def test_a_damaged_notebook_is_kept_as_text():
    assert convert(b'{"cells": [\n<<<<<<< HEAD', "a.ipynb").markdown == '{"cells": [\n<<<<<<< HEAD'
