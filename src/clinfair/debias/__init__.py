"""Methods that change a model or its scores to protect groups."""

from clinfair.debias.fomo import Fomo
from clinfair.debias.multicalibration import Multicalibrator
from clinfair.debias.protected import UnseenGroupWarning
from clinfair.debias.thresholds import GroupThresholds

__all__ = ["Fomo", "GroupThresholds", "Multicalibrator", "UnseenGroupWarning"]
