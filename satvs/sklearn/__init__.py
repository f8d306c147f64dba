"""scikit-learn estimators. They require the extra `satvs[sklearn]`."""

from satvs.sklearn.rule_set import RuleSetClassifier
from satvs.sklearn.version_space import VersionSpaceClassifier

__all__ = ["RuleSetClassifier", "VersionSpaceClassifier"]
