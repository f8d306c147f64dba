"""The results that `satvs.diagnose` returns."""

from collections.abc import Iterator, Mapping

from satvs.diagnosis.record import DiagnosisRecord, MulticlassRecord
from satvs.render.document import Document
from satvs.render.notebook import NotebookMixin
lazy from satvs.diagnosis.view import build_notebook_document


class Diagnosis(DiagnosisRecord, NotebookMixin):
    """Which rows are probably mislabelled, and why no hypothesis is consistent with a dataset."""

    def to_document(self) -> Document:
        return build_notebook_document(self)


class MulticlassDiagnosis(MulticlassRecord, Mapping[str, Diagnosis], NotebookMixin):
    """One ranking for all classes, and a mapping from each label to its one-vs-rest diagnosis."""

    classes: Mapping[str, Diagnosis]

    def __getitem__(self, label: str) -> Diagnosis:
        return self.classes[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.classes)

    def __len__(self) -> int:
        return len(self.classes)

    def to_document(self) -> Document:
        return build_notebook_document(self)
