"""How much each signal counts. `python -m benchmarks.fit_ranking` prints this table."""

BY_WORDS, BY_VECTORS, BY_TOKENS = range(3)  # the columns: what evidence there is

WEIGHTS: dict[str, tuple[float, float, float]] = {
    "words": (2.26, 1.29, 0.32),
    "words in question before": (2.11, 0.79, 0.70),
    "words two before": (1.05, 0.36, 0.17),
    "words after": (0.61, 0.00, 0.00),
    "words in session": (1.90, 1.01, 0.57),
    "covered with previous": (1.17, 1.06, 0.00),
    "covered around": (3.65, 2.71, 1.66),
    "speaker": (1.12, 1.20, 1.17),
    "length": (0.18, 0.09, -0.26),
    "asks": (-0.38, -0.30, -0.39),
    "ends asking": (-0.19, -0.26, -0.23),
    "first person": (0.38, 0.47, 0.40),
    "tells when": (2.31, 2.46, 2.19),
    "opening": (0.99, 1.16, 1.02),
    "near in time": (10.01, 9.78, 9.34),
    "meaning": (0.00, 3.95, 0.00),
    "meaning in question before": (0.00, 2.70, 2.49),
    "meaning two before": (0.00, 1.45, 1.55),
    "meaning after": (0.00, 1.62, 1.12),
    "meaning in session": (0.00, 3.28, 1.17),
    "tokens": (0.00, 0.00, 6.18),
    "tokens with previous": (0.00, 0.00, 2.63),
    "tokens around": (0.00, 0.00, 4.05),
}
