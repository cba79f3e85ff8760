"""Keep the garbage collector off the imported libraries, which it would search again and again."""

import gc

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()  # statsmodels forces a collection in every call of multipletests
        gc.enable()
