"""The names that outcome families go by, for documents and flags that must load without NumPy."""

from typing import Literal

OutcomeKind = Literal["binary", "survival", "continuous"]
Regression = Literal["logistic", "cox", "linear"]
RiskScale = Literal["probability", "relative_hazard", "response"]
Measure = Literal["auc", "concordance"]
Method = Literal["blend", "lasso"]
