"""The four writers of a `Document`."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from satvs.cli.output import ascii_only, print_document
from satvs.messages import Option
from satvs.render.document import (
    BlankLine,
    Command,
    Definition,
    Definitions,
    Document,
    Formula,
    Indent,
    Item,
    ItemList,
    Omitted,
    Paragraph,
    Section,
    Table,
)
from satvs.render.writers import to_html, to_latex, to_markdown, to_text
from tests.render.pdflatex import compile_latex

MARKUP_VALUES = [
    "<script>a</script>",
    "a`b``c```",
    r"\input{x}",
    "50% $5 & #1_^~",
    "[x]|*y*",
    "* a",
    "- a",
    "---",
    "1. a",
    "≥ 5",
]


def build_document_of(value):
    """Return a document that has `value` in each of its 12 text positions."""
    table = Table([[value, 1], [Formula(value), 2]], [value, "count"])
    definitions = Definitions([Definition("S", 1, [value], is_set=True)], value)
    blocks = [ItemList([Item(value, [Formula(value)])]), table, definitions]
    section = Section(value, blocks, subtitle=Formula(value))
    return Document([Paragraph(value), section, BlankLine(), Indent([Paragraph(value)])], value)


def test_text_indents_aligns_and_skips_empty_blocks():
    document = Document(
        [
            Paragraph(""),
            Table([], ["unused"]),
            Omitted(0, "unused"),
            Table([["東京", 1200], ["a\nb", 5]], ["city", "rows"]),
            Section(
                "Outer:", [ItemList([Item("a", ["b"])], 4), BlankLine(), Omitted(1000, "hint")]
            ),
            Section("Next", [Definitions([Definition("G", 2, ["x", "y"], True)])], is_spaced=False),
        ]
    )
    assert to_text(document).split("\n") == [
        "city   rows",
        "東京  1,200",
        "a\\nb      5",
        "",
        "Outer:",
        "  a",
        "      b",
        "",
        "  … and 1,000 more: hint",
        "Next",
        "  G2 = {x,",
        "        y}",
    ]


def test_options_are_keywords_in_python_and_flags_on_the_command_line(capsys):
    command = Command("rules", [Option("terms", None), Option("noise", "auto")])
    document = Document([Paragraph(t"use {Option('nominal', 'a b')}"), command])
    assert to_text(document) == "use nominal='a b'\nsatvs.rules(..., terms=None, noise='auto')"
    print_document(document, "-my table.csv", {"terms": 4, "header": False, "timeout": 2.0})
    assert capsys.readouterr().out.splitlines() == [
        "use --nominal 'a b'",
        "satvs rules './-my table.csv' --no-header --timeout 2 --noise auto",
    ]


def test_columns_stay_aligned_after_transliteration(capsys):
    with ascii_only.set(True):
        print_document(Document([Table([["⊤", "x"], ["a", "y"]])]))
    assert capsys.readouterr().out == "true  x\na     y\n"


@pytest.mark.parametrize("value", MARKUP_VALUES)
def test_html_and_markdown_preserve_text(value):
    document = build_document_of(value)
    rendered_markdown = MarkdownIt().enable("table").render(to_markdown(document))
    for html in to_html(document), rendered_markdown:
        root = ElementTree.fromstring(f"<body>{html}</body>")
        assert "".join(root.itertext()).count(value) == 12, html


def test_latex_of_every_block_compiles(tmp_path):
    documents = [build_document_of(value) for value in MARKUP_VALUES]
    nested = Section("outer", [Section("inner", documents[0].blocks), Command("learn")])
    documents += [Document([nested]), Document([]), Document([Indent([Omitted(0)])])]
    compile_latex("\n".join(map(to_latex, documents)), tmp_path)


@pytest.mark.parametrize("command", ["rules", "trace"])
def test_comparison_signs_in_values_compile(cli, tmp_path, command):
    (path := tmp_path / "ages.csv").write_text("age ≠ 0,y\n≥65,yes\n≤17,no\n", "utf-8")
    latex = cli(command, path, "--format", "latex").out
    assert r"\geq" in latex
    compile_latex(f"${latex.strip()}$" if command == "rules" else latex, tmp_path, ["amsmath"])
