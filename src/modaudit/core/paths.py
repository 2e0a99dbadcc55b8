"""Where a project keeps its files."""

from pathlib import Path

PARAMS = Path("params.yaml")
RAW = Path("data/raw")
STATUS = Path("data/status")
SETS = Path("data/sets")
GENERATED = Path("data/generated")
TRAINING = Path("data/training.parquet")
VALIDATION = Path("data/validation.parquet")
HARDENING_TRAINING = Path("data/hardening/training.parquet")
HARDENING_VALIDATION = Path("data/hardening/validation.parquet")
ATTACKS = Path("data/attacks")
ROBUSTNESS = Path("data/robustness")
PASSED = Path("data/passed")
PREDICTIONS = Path("data/predictions")
RESULTS = Path("data/results")
COMPARISONS = Path("data/comparisons.json")
MODELS = Path("models")
METRICS = Path("metrics")
CLAIMS = METRICS / "claims.json"
SCORES = METRICS / "scores"
TABLES = METRICS / "tables"
REPORTS = Path("reports")
PAPERS = Path("papers")
REVIEWS = Path("reviews")
EXPECTATIONS = Path("expectations")
TRAINED = ("tfidf", "minilm", "hardened")
RELEASED = "released/hatecheck-predictions"
NOT_BUILT = "not-built.json"
"""Stands alone in the folder of a model that could not be trained."""
