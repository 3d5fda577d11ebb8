"""The figures that the papers report, times 100."""

# The columns of DeepBLEU's tables.
SYSTEMS = {
    "nist": "NIST",
    "bleu": "BLEU",
    "paper-vanilla": "Vanilla",
    "paper-stacked2": "Stacked2",
    "paper-mlp2": "MLP2",
    "paper-inter-mlp2": "Inter-Seq + MLP2",
    "paper-self-mlp2": "Self + MLP2",
    "paper-inter-mlp3": "Inter-Seq + MLP3",
    "paper-self-mlp3": "Self + MLP3",
}

# Pearson and then Spearman, on train, dev and test. Table 5 has test alone.
TABLE_2 = (
    (22.07, 30.57, 72.23, 71.34, 63.74, 63.86, 50.55, 64.89, 49.90),
    (21.36, 30.00, 71.19, 70.60, 62.81, 63.10, 51.21, 64.03, 50.24),
    (18.89, 28.94, 34.61, 35.38, 34.76, 34.47, 35.09, 35.15, 35.19),
    (17.69, 27.30, 34.51, 35.00, 34.03, 33.73, 34.50, 34.74, 34.57),
    (19.14, 26.76, 37.14, 37.98, 40.59, 39.80, 40.17, 39.18, 40.36),
    (18.48, 25.40, 36.84, 37.88, 39.85, 39.03, 39.62, 38.33, 39.74),
)
TABLE_3 = (
    (31.11, 37.32, 50.16, 53.67, 49.19, 50.10, 51.8, 48.66, 48.92),
    (30.36, 38.02, 48.77, 53.08, 50.33, 50.99, 52.47, 49.73, 50.11),
    (18.89, 28.94, 34.60, 34.50, 34.24, 34.62, 34.56, 34.10, 35.14),
    (17.69, 27.30, 33.76, 33.27, 33.46, 33.80, 33.38, 33.49, 34.33),
    (19.14, 26.76, 38.66, 38.28, 39.31, 39.47, 39.78, 38.75, 40.22),
    (18.48, 25.40, 38.02, 37.45, 38.33, 38.51, 38.23, 37.65, 39.19),
)
TABLE_4 = (
    (16.37, 28.87, 49.39, 49.25, 39.15, 41.40, 37.93, 43.58, 43.48),
    (15.97, 27.25, 48.55, 48.33, 38.14, 40.60, 36.93, 42.82, 42.54),
    (18.90, 28.94, 35.12, 37.19, 37.07, 35.30, 36.73, 36.60, 36.71),
    (17.69, 27.30, 33.64, 35.48, 35.82, 33.70, 35.40, 34.99, 35.32),
    (19.14, 26.76, 37.92, 36.60, 38.03, 37.96, 37.85, 36.77, 36.82),
    (18.48, 25.40, 36.86, 35.88, 37.11, 36.50, 36.18, 35.63, 35.82),
)
TABLE_5 = (
    (19.84, 27.31, 23.91, 26.78, 26.77, 27.31, 27.83, 27.43, 26.03),
    (19.23, 24.37, 24.83, 25.90, 26.52, 27.08, 27.71, 27.06, 25.35),
)

# The poster's Kendall tau on WMT12: each table's rows, with the variant or the feature that is ours.
POSTER_TABLES = {
    "Features": (
        ("Lexical", "pairwise-lexical", 27.06),
        ("Lex + Syntax", "pairwise-syntax", 28.51),
        ("Lex + Semantics", "pairwise-semantics", 29.07),
        ("Lex + Syntax + Semantics", "pairwise-full", 29.70),
    ),
    "BLEU components and vectors": (
        ("BLEU", "bleu", 18.46),
        ("BLEU components", "pairwise-bleucomp", 19.75),
        ("+ Syntax", "pairwise-bleucomp-syntax", 23.70),
        ("+ Semantics", "pairwise-bleucomp-semantics", 24.92),
        ("+ Syntax + Semantics", "pairwise-bleucomp-full", 26.15),
    ),
    "Deep against flat": (
        ("Single-layer", "pairwise-flat", 29.10),
        ("Multi-layer", "pairwise-full", 29.70),
    ),
    "Costs": (
        ("Logistic", "pairwise-full", 29.70),
        ("Kendall", "pairwise-kendall", 29.53),
        ("Logistic + Kendall", "pairwise-logistic-kendall", 29.92),
    ),
}
POSTER_METRICS = {"BLEU": 18.46, "METEOR": 23.56, "DiscoTK": 30.50, "Kernel approach": 23.70}
# Alone, and combined with the lexical features and the syntactic vectors.
POSTER_VECTORS = {
    "GW25": (10.01, 29.70),
    "GW300": (9.66, 29.90),
    "CC-300-42B": (12.16, 29.68),
    "CC-300-840B": (11.41, 29.88),
    "Word2Vec300": (7.72, 29.13),
    "COMPOSES400": (12.35, 28.54),
}
