import json

import pytest
import yaml

from memex.extract import convert, openapi, sections

SPEC = """# Café 😀 API
openapi: "3.1.0"
info: {title: Kettles, version: 1.10}
tags:
  - name: a
  - {name: b, more: [1, {c: d}]}
paths:
  /kettles/{id}:
    parameters:
      - {name: id, in: path}
    get:
      summary: Read a kettle
      operationId: getKettle
      responses:
        200: {$ref: '#/components/responses/One'}
    delete: &gone
      operationId: dropKettle
      description: "Country: NO"
  /old:
    delete: *gone
components:
  responses:
    One:
      schema: {$ref: '#/components/schemas/Kettle'}
  schemas:
    Kettle:
      properties: {litres: {maximum: 1.70}, twin: {$ref: '#/components/schemas/Kettle'}}
"""
DATA = yaml.safe_load(SPEC.replace("Kettles", "Kettles 😀"))
FORMS = {
    "yaml": SPEC,
    "crlf": SPEC.replace("\n", "\r\n"),
    "json": json.dumps(DATA, indent="\t"),
    "minified": json.dumps(DATA, separators=(",", ":"), ensure_ascii=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_local_description_keeps_its_text_and_is_split_by_operation(form):
    passages = sections.assemble(FORMS[form], openapi.headings(FORMS[form]))
    by_heading = {passage.heading: passage.text for passage in passages}
    assert "".join(passage.text for passage in passages) == FORMS[form]
    assert by_heading["GET /kettles/{id}: Read a kettle"].lstrip(' \t"').startswith("get")
    assert "Country: NO" in by_heading["DELETE /kettles/{id}: dropKettle"]
    assert "litres" in by_heading["schemas Kettle"]


@pytest.mark.parametrize("form", FORMS)
def test_a_fetched_operation_comes_with_its_parameters_and_schemas(form):
    page = convert(FORMS[form].encode(), "spec", "text/plain", "https://example.com/spec")
    (read,) = [passage for passage in sections.split_markdown(page.markdown) if passage.anchor == "getKettle"]
    assert page.title.startswith("Kettles")
    assert read.text.count("litres") == 1 and "path" in read.text and "Country" not in read.text


def test_swagger_2_is_split_too():
    text = "swagger: '2.0'\ninfo: {}\npaths:\n  /a:\n    post: {}\ndefinitions:\n  Pot: {}\n"
    assert [heading.title for heading in openapi.headings(text)] == ["swagger", "info", "POST /a", "definitions Pot"]


@pytest.mark.parametrize(
    "text",
    ['{"dependencies": {"swagger": "2.0.1"}}', f"Use this:\n\n```\n{SPEC}```", SPEC + "]: [", "- 'openapi': 3.0"],
)
def test_what_only_resembles_a_description_is_left_alone(text):
    assert (openapi.headings(text), openapi.to_markdown(text)) == ([], None)
