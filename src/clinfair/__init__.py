"""Everything that the notebooks of *Fair to Whom?* import.

``plots`` and ``page`` load matplotlib and IPython, so import them by name when you need them.
"""

from clinfair import cohorts, ledger
from clinfair.auditing import Audit, audit

__all__ = ["Audit", "audit", "cohorts", "ledger"]
