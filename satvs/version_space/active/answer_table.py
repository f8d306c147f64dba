"""Persistence of a session's answers, guarded against a program that always answers the same."""

from collections.abc import Sequence

from satvs.errors import InputError
from satvs.messages import Option, format_count, log_warning
from satvs.model.schema import Instance
from satvs.tables.csv_appender import CsvAppender
from satvs.version_space.active.oracles import Answer
from satvs.version_space.active.runner import QueryRunner


class AnswerTable:
    """Appends rows to the user's table, but not while every answer is one of `suspect_answers`."""

    def __init__(
        self, appender: CsvAppender, runner: QueryRunner, suspect_answers: Sequence[Answer]
    ) -> None:
        self._appender = appender
        self._runner = runner
        self._suspect_answers = suspect_answers
        self._withheld_row_count = 0

    def save_rows(self, rows: Sequence[tuple[Instance, bool]]) -> None:
        """Make `rows` the rows that this session has added."""
        is_withheld = self._runner.sole_answer in self._suspect_answers
        self._withheld_row_count = len(rows) * is_withheld
        if not is_withheld:
            self._appender.write_rows(rows)

    def verify_program(self, is_finished: bool) -> None:
        """If a finished session saw only one answer, remove its rows and raise `InputError`."""
        if not self._suspect_answers or (answer := self._runner.sole_answer) is None:
            return
        runs = format_count(self._runner.answer_counts[answer], "run")
        if is_finished:
            self._appender.write_rows([])
            raise InputError(
                t"the program only ever answered {answer}, in {runs}, so it may be broken or "
                t"ignore its settings; check it and {Option('yes_on')}. No row was added"
            )
        if self._withheld_row_count:
            log_warning(f"no row was added, since the program answered only {answer}, in {runs}")
