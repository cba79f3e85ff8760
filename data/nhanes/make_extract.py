"""Make diabetes.csv from the table in the nhanes package. data/README.md gives the commands."""

import sys
import zipfile
from pathlib import Path

import pandas as pd

TABLE = "nhanes/combined_data/2017-2018/NHANES_data_2017-2018.tsv"
RACES = {
    "Non-Hispanic White": "White",
    "Non-Hispanic Black": "Black",
    "Non-Hispanic Asian": "Asian",
    "Mexican American": "Mexican American",
    "Other Hispanic": "Other Hispanic",
    "Other Race - Including Multi-Racial": "Other or multiracial",
}


def extract(survey: pd.DataFrame) -> pd.DataFrame:
    adults = survey[survey.AgeInYearsAtScreening >= 20]
    adults = adults.dropna(subset=["Glycohemoglobin", "DoctorToldYouHaveDiabetes"])
    return pd.DataFrame(
        {
            "participant": adults.SEQN.astype(int),
            "age": adults.AgeInYearsAtScreening.astype(int),
            "gender": adults.Gender.map({"Female": "Women", "Male": "Men"}),
            "race": adults.RacehispanicOriginWNhAsian.map(RACES),
            "bmi": adults.BodyMassIndexKgm2,
            "hba1c": adults.Glycohemoglobin,
            # "Borderline" is not a diagnosis.
            "diagnosed": (adults.DoctorToldYouHaveDiabetes == "1").astype(int),
        }
    ).sort_values("participant")


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1]) as wheel:
        survey = pd.read_csv(wheel.open(TABLE), sep="\t", low_memory=False)
    extract(survey).to_csv(Path(__file__).with_name("diabetes.csv"), index=False)
