"""Make assignments from master notebooks, and grade what comes back. otter-grader does the work."""

from clinfair_tools.course.assigning import assign
from clinfair_tools.course.grading import grade

__all__ = ["assign", "grade"]
