"""Tables of patients: worked examples, simulated cohorts and real data."""

from clinfair.cohorts.examples import from_counts, screening
from clinfair.cohorts.survey import nhanes

__all__ = ["from_counts", "nhanes", "screening"]
