import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def clean():
    """Two visits each for 400 patients. One group's scores run low."""
    rng = np.random.default_rng(0)
    group = rng.choice(["NA", "None", "Métis"], 400).repeat(2)
    event = (rng.random(800) < 0.4).astype(int)
    risk = (0.3 + 0.2 * event - 0.15 * (group == "NA") + rng.normal(0, 0.15, 800)).clip(0.01, 0.99)
    ids = [f"{n // 2:0{5 + n % 2}}" for n in range(400)]  # 00007 and 000007 are two people
    return pd.DataFrame(
        {"id": np.repeat(ids, 2), "group": group, "risk": risk.round(2), "event": event}
    )
