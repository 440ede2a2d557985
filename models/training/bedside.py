"""The bundled model: logit = the guideline's pre-test likelihood + the evidence of tests."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from models.features import NAMES
from models.training.graph import Array, one_if, sigmoid

AGES = (30.0, 80.0)
NEEDS = ("age", "sex", "chest_pain")
RISK_FACTORS = {"resting_bp": 140, "cholesterol": 240, "fasting_sugar": 1}  # present from here up
UNRECORDED_RISK_FACTORS = 2  # smoking and family history
FINDINGS = ("resting_ecg", "max_heart_rate", "exercise_angina", "st_depression")
USES = (*NEEDS, *RISK_FACTORS, *FINDINGS)
REFERENCES = {"age": 50.0, "sex": 0.0, "chest_pain": 4.0}
MEANING = "The chance that narrowed coronary arteries are present"
POPULATION = "People aged 30 to 80 with symptoms, as in the ESC 2024 guideline"
NOTES = (
    "It ignores SpO2 and temperature: no public table has them with this label.",
    "The range spans smoking, family history and the risk factors that are unknown.",
    "Its formula was validated only in people with symptoms.",
    "It is meant to be too low on average for patients already chosen for angiography.",
)
PEAK_RATE_SHARES = (0.5, 1.05)  # of 220 − age; few training patients lie outside


def column(rows: Array, name: str) -> Array:
    return rows[:, [NAMES.index(name)]]


def pretest_logit(rows: Array, further_risk_factors: Array = 0) -> Array:
    """The risk-factor-weighted clinical likelihood (Winther et al., JACC 2020; ESC 2024)."""
    age, male, pain = (column(rows, name) for name in NEEDS)
    typical, mild = one_if(pain == 1), one_if(pain >= 3)
    shown = sum(one_if(column(rows, name) >= limit) for name, limit in RISK_FACTORS.items())
    group = 1 + np.floor((shown + further_risk_factors) / 2)
    logit = (
        -9.526
        + 1.6128 * male
        + 0.0844 * age
        + 2.7112 * typical
        - 0.4675 * mild
        + 1.494 * group
        - 0.0187 * age * typical
        - 0.0131 * age * group
        - 0.2799 * typical * group
        - 0.2091 * male * group
    )
    return np.where(np.isnan(pain) | (age < AGES[0]) | (age > AGES[1]), np.nan, logit)


def covers(rows: np.ndarray) -> np.ndarray:
    """The rows with a known sex and chest pain, and an age that the guideline covers."""
    return ~np.isnan(pretest_logit(rows)[:, 0])


class Bedside(BaseEstimator):
    """Learns only the evidence: a log-likelihood ratio for each finding, 0 where not measured."""

    def __init__(self, C: float = 1.0, st_ceiling: float = 3.0) -> None:
        self.C, self.st_ceiling = C, st_ceiling

    def fit(self, rows: np.ndarray, labels: np.ndarray) -> Self:
        rows = rows.astype(np.float64)
        findings, pretest = self._findings(rows), pretest_logit(rows)
        findings[:, np.isnan(findings[labels == 0]).all(axis=0)] = 0  # unmeasured: no evidence
        filled = np.where(np.isnan(findings), np.nanmean(findings, axis=0), findings)
        # The pre-test logit is a covariate, so that findings get no credit for age or sex.
        design = np.hstack([filled, pretest])
        self.weights_ = LogisticRegression(C=self.C).fit(design, labels).coef_[0, :-1]
        # A likelihood ratio averages 1 over the healthy. That fixes each term's zero, and leaves
        # the training patients' high prevalence out of the model.
        self.zeros_ = np.log(np.nanmean(np.exp(findings[labels == 0] * self.weights_), axis=0))
        return self

    def logit(self, rows: Array, further_risk_factors: Array = 0) -> Array:
        findings = self._findings(rows)
        terms = np.where(np.isnan(findings), 0.0, findings * self.weights_ - self.zeros_)
        return pretest_logit(rows, further_risk_factors) + terms @ np.ones((len(FINDINGS), 1))

    def probability_range(self, rows: Array) -> Array:
        """From no further risk factor to all that the record cannot rule out."""
        unknown = sum(one_if(np.isnan(column(rows, name))) for name in RISK_FACTORS)
        fewest = sigmoid(self.logit(rows))
        most = sigmoid(self.logit(rows, unknown + UNRECORDED_RISK_FACTORS))
        # In old men with typical angina the formula falls slightly as risk factors rise.
        return np.hstack([np.minimum(fewest, most), np.maximum(fewest, most)])

    def _findings(self, rows: Array) -> Array:
        ecg, peak, angina, depression = (column(rows, name) for name in FINDINGS)
        share = _clip(peak / (220 - column(rows, "age")), *PEAK_RATE_SHARES)
        # The rate is in tenths, so that one penalty suits all four.
        return np.hstack(
            [_clip(ecg, 0, 1), 10 * share, angina, _clip(depression, 0, self.st_ceiling)]
        )


def _clip(values: Array, low: float, high: float) -> Array:
    """Keeps NaN, which ONNX's Min and Max do not promise."""
    return np.where(values < low, low, np.where(values > high, high, values))
