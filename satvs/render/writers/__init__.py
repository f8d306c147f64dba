"""Serialisers of a `Document`. Each escapes users' text for its format."""

lazy from satvs.render.writers.html import to_html
lazy from satvs.render.writers.latex import to_latex
lazy from satvs.render.writers.markdown import to_markdown
lazy from satvs.render.writers.text import to_text

__all__ = ["to_html", "to_latex", "to_markdown", "to_text"]
