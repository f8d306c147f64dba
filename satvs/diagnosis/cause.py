"""Why a dataset is inconsistent, as far as its label scores tell."""

from typing import Literal

import numpy as np

from satvs.diagnosis.ranking import LabelRanking

type Cause = Literal["contradiction", "labels", "language", "unclear"]


def classify_cause(ranking: LabelRanking, forced_errors: int, best_errors: int) -> Cause:
    """Compare the suspects, the ensemble's held-out errors and the errors of a hypothesis.

    `forced_errors` are due to contradictions; `best_errors` are those of the best known hypothesis.
    """
    scores = ranking.scores
    if scores is not None and scores.is_informative:
        suspect_count = np.count_nonzero(scores.is_suspect)
        error_count = np.count_nonzero(scores.proposed_codes != ranking.dataset.class_codes)
        if forced_errors and 2 * forced_errors >= error_count:
            return "contradiction"
        if suspect_count and 2 * suspect_count >= error_count:
            return "labels"
        if 2 * error_count <= best_errors:
            return "language"
        if suspect_count:
            return "unclear"
    return "contradiction" if forced_errors else "unclear"
