"""Rich display in Jupyter notebooks."""

from satvs.render.document import Document
lazy from satvs.render.writers.html import to_html


class NotebookMixin:
    """Displays the document of a result in a notebook."""

    def to_document(self) -> Document:
        """Return the presentation of this result."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return wrap_output(to_html(self.to_document()))


def wrap_output(*fragments: str) -> str:
    """Join HTML `fragments` in one element in which MathJax ignores users' dollar signs."""
    markup = "".join(fragments)
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{markup}</div>'
