"""Notebooks -> papermill -> ledger -> Jupyter Book -> site.

This imports nothing, since Sphinx and each notebook's worker need only one of the modules.
"""
