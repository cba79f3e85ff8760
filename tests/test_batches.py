from pathlib import Path

import pytest

from clinfair_tools.batches import select


def test_chapters_are_chosen_by_number_or_name():
    known = [Path("notebooks/a/02-odds.ipynb"), Path("notebooks/b/20-people.ipynb")]
    assert select(known, ["2"], "chapter") == known[:1] == select(known, ["02"], "chapter")
    assert select(known, ["people", "odds"], "chapter") == known == select(known, [], "chapter")
    with pytest.raises(ValueError, match="No chapter matches 'roc'"):
        select(known, ["roc"], "chapter")


def test_a_number_is_whole_unless_no_name_starts_with_it():
    known = [Path("1-odds.ipynb"), Path("10-people.ipynb"), Path("week3.ipynb")]
    assert select(known, ["1", "3"], "assignment") == [known[0], known[2]]
