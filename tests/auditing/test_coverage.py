"""A short run of tests/interval_study.py, which `make intervals` runs in full."""

import numpy as np
import pytest
from accusation_study import accused
from interval_study import DESIGNS, coverage, false_alarms


@pytest.mark.parametrize("design", ["small groups", "repeat visits, small groups"])
def test_95_per_cent_intervals_cover_93_to_98_per_cent(design):
    found = coverage(DESIGNS[design], tables=100, groups=30)
    assert len(found) == 29
    assert found.between(0.93, 0.98).all(), found


@pytest.mark.parametrize("design", ["small groups", "repeat visits"])
def test_ten_identical_groups_seldom_differ(design):
    found = false_alarms(DESIGNS[design], tables=150)
    assert found.mean() <= 0.05
    assert found.max() <= 0.10  # 5% and three standard errors, for 150 tables


def test_a_model_with_no_gap_is_seldom_accused_in_a_summary():
    design = "2,000 patients, three visits each"
    summary, tables = np.mean([accused(design, seed) for seed in range(5_000, 5_120)], axis=0)
    assert summary <= 0.06 < tables
