"""The recipes: each paper's choices, declared over the one shared pipeline."""

import numpy as np

from models.training.declarations import Derived, Paper, Recipe, Treatment
from models.training.graph import Array, one_if

BMI_BANDS = (18.5, 25.0, 30.0)
MARKED_ST_SHIFT = 2.5  # mm


def st_shift(depression: Array) -> Array:
    """Elevation is as abnormal as depression, which a linear model cannot see by itself."""
    return np.minimum(np.maximum(depression, -depression), MARKED_ST_SHIFT)


def bmi_category(bmi: Array) -> Array:
    return sum(one_if(bmi >= limit) for limit in BMI_BANDS)


def overall_diet(fruit: Array, greens: Array, fried_potato: Array) -> Array:
    return fruit + greens - fried_potato


def substance_use(smoked: Array, alcohol: Array) -> Array:
    return -smoked * alcohol


def mean_arterial_pressure(systolic: Array, diastolic: Array) -> Array:
    return diastolic + (systolic - diastolic) / 3


TEN_CLASSIFIERS = Recipe(
    name="ten-classifiers",
    families=(
        *("logistic", "naive-bayes", "tree", "xgboost", "gradient-boosting"),
        *("neural-network", "forest", "svm", "knn", "voting"),
    ),
    derived=(Derived(("stdepression",), st_shift),),
    defaults_to_uci=True,
    paper=Paper(
        claim="Accuracy 0.85 (SVM and neural network) on 295 private rows",
        protocol="Ten tuned classifiers are scored on a random 80/20 split; the best is reported.",
        why_it_differs=(
            "One small test set is noisy, and the best of ten on it is lucky as well as good. "
            "The split is repeated here to show that spread. Unknown values also stay visible "
            "to the models, as they would be in a notebook."
        ),
        accuracy=0.85,
        test_share=0.2,
        splits=20,
    ),
)

_RESAMPLED = tuple(
    Treatment(resampler=name) for name in (None, "smote", "adasyn", "smote-tomek", "smote-enn")
)
SURVEY = Recipe(
    name="survey",
    families=(
        *("logistic", "tree", "lightgbm", "xgboost", "catboost"),
        *("gradient-boosting", "neural-network", "forest"),
    ),
    treatments=_RESAMPLED,
    search="bayesian",
    recall=0.88,
    orders={
        "generalhealth": ("poor", "fair", "good", "very good", "excellent"),
        "agecategory": ("18-24", *(f"{age}-{age + 4}" for age in range(25, 80, 5)), "80+"),
        "smokinghistory": ("no", "yes"),
    },
    derived=(
        Derived(("bmi",), bmi_category),
        Derived(
            ("fruitconsumption", "greenvegetablesconsumption", "friedpotatoconsumption"),
            overall_diet,
        ),
        Derived(("smokinghistory", "alcoholconsumption"), substance_use),
    ),
    paper=Paper(
        claim="Recall 0.88, accuracy 0.63 and AUC 0.82 (CatBoost after SMOTE-ENN) on BRFSS 2021",
        protocol=(
            "A random 70/30 split. Each resampler is applied to the training rows, each model is "
            "cut at 0.5, and the pair with the best recall is reported."
        ),
        why_it_differs=(
            "Resampling adds no information: it inflates the probabilities, so that a cut at 0.5 "
            "finds more cases. Lowering the threshold of a calibrated model does the same, at any "
            "recall you choose, and keeps the probabilities true."
        ),
        accuracy=0.63,
        test_share=0.3,
        treatments=_RESAMPLED,
        judged_by="recall",
    ),
)

_CLEANED = (
    Treatment(outliers="z-score"),
    Treatment(outliers="lof"),
    Treatment(outliers="lof", reducer="pca"),
)
CHECKUP = Recipe(
    name="checkup",
    families=(
        *("logistic", "naive-bayes", "tree", "lightgbm", "xgboost"),
        *("neural-network", "forest", "svm"),
    ),
    treatments=(Treatment(), *_CLEANED),
    plausible={"aphi": (50, 300), "aplo": (20, 200)},
    derived=(
        Derived(("aphi", "aplo"), np.subtract),  # pulse pressure
        Derived(("aphi", "aplo"), mean_arterial_pressure),
    ),
    paper=Paper(
        claim="Accuracy 0.741 (random forest) and F1 0.740 (decision tree) on 70,000 check-ups",
        protocol=(
            "Outliers are removed from the whole table, by Z-score or by local outlier factor; "
            "then comes a random 70/30 split, with or without PCA."
        ),
        why_it_differs=(
            "Removing outliers first takes the awkward rows out of the test set too, and the "
            "best of many results on one split is reported. The honest figure scores every row."
        ),
        accuracy=0.741,
        test_share=0.3,
        treatments=_CLEANED,
        treats_before_split=True,
    ),
)

_SMOTE = (Treatment(resampler="smote"),)
HRV_STRESS = Recipe(
    name="hrv-stress",
    families=(
        *("logistic", "xgboost", "extra-trees", "forest"),
        *("adaboost-xgboost", "adaboost-extra-trees", "adaboost-forest"),
    ),
    treatments=_SMOTE,
    targets=("stress", "condition_name", "condition"),
    label_words={"stress": 1, "interruption": 1, "time pressure": 1}
    | dict.fromkeys(("no stress", "baseline", "amusement", "meditation", "rest", "calm"), 0),
    # A window's place in its session gives its condition away; that SpO2 is not a measurement.
    ignores=(
        *("condition", "condition_name", "segment", "start_sample", "end_sample", "dataset_id"),
        *("time_s", "seconds", "nn_count", "simulated_spo2"),
    ),
    measures="(mean|median|sd|rmssd|pnn|hr|heartrate|v?lf|hf|tp|kurt|skew|sampen|higuc).*",
    overlapping_windows=True,
    paper=Paper(
        claim="Accuracy 0.9855 (AdaBoost over XGBoost, after SMOTE), for three conditions",
        protocol="SMOTE on the whole table, then a random 70/30 split of the windows.",
        why_it_differs=(
            "Windows of one person overlap, so each test window has a near twin in training, and "
            "SMOTE adds more. Copying the nearest neighbour's label does as well as any model. "
            "The honest figure keeps a person's windows, or similar ones, on one side."
        ),
        accuracy=0.9855,
        test_share=0.3,
        treatments=_SMOTE,
        treats_before_split=True,
        tuned=False,
        controls=("nearest-neighbour",),
    ),
)

_SELECTED = (Treatment("mice", "iqr", "smote", "elastic-net"),)
ELASTIC_NET = Recipe(
    name="elastic-net",
    families=("logistic", "adaboost", "perceptron", "neural-network", "forest", "svm", "knn"),
    treatments=_SELECTED,
    all_columns=True,
    plausible={"ca": (0, 3), "thal": (1, 7)},  # Kaggle's copy writes unknowns as 4 and 0
    paper=Paper(
        claim="Accuracy 0.99 (random forest) on Kaggle's 1,025-row heart.csv",
        protocol=(
            "MICE, the IQR rule, Elastic Net selection and SMOTE on the whole table, duplicates "
            "included; then ten random 90/10 splits."
        ),
        why_it_differs=(
            "The paper's table holds each patient three or four times, so a forest is tested on "
            "rows that it has memorised. The honest figure counts each row once, and fits every "
            "step inside the folds."
        ),
        accuracy=0.99,
        test_share=0.1,
        splits=10,
        treatments=_SELECTED,
        treats_before_split=True,
        tuned=False,
    ),
)

BEDSIDE = Recipe(
    name="bedside",
    families=("bedside", "logistic"),
    search="grid",
    needs_record=True,
    defaults_to_uci=True,
)

RECIPES = {
    recipe.name: recipe
    for recipe in (TEN_CLASSIFIERS, SURVEY, CHECKUP, HRV_STRESS, ELASTIC_NET, BEDSIDE)
}
