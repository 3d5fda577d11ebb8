"""`evaluate` and `deepbleu evaluate`."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
from scipy import stats

from deepbleu import score
from deepbleu.analysis import evaluate
from deepbleu.analysis.panel import MEASURES, Panel
from deepbleu.cli.main import main
from deepbleu.judgments import Judgment, read_judgments
from deepbleu.scorer import shared_scorer

WORDS = ["the", "old", "gate", "stood", "open", "when", "we", "came", "home", "late", "one", "night"]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def values(evaluation, metric, pair="all"):
    return {name: estimate.value for name, estimate in evaluation.results[metric][pair].items()}


@pytest.fixture(scope="module")
def ratings(tmp_path_factory):
    """Two language pairs of 20 segments. System sN drops N words, and is rated lower for it."""
    generator = np.random.default_rng(0)
    rows = []
    for lp in ("de-en", "fr-en"):
        for seg in range(20):
            words = list(generator.permutation(WORDS))
            for dropped in (1, 3, 5):
                rating = int(generator.integers(6)) - dropped
                peers = {"noisy": rating + generator.normal(scale=2)} | (
                    {"part": rating} if lp == "de-en" else {}
                )
                texts = {
                    "src": f"Satz {seg}",
                    "ref": " ".join(words),
                    "hyp": " ".join(words[dropped + seg % 3 :]),
                }
                rows.append(
                    {"lp": lp, "seg": seg, "system": f"s{dropped}", "score": rating, "peers": peers} | texts
                )
    return write(tmp_path_factory.mktemp("evaluate") / "ratings.jsonl", rows)


def test_a_baseline_equals_scipy_on_sacrebleus_scores_for_each_pair(ratings):
    evaluation = evaluate(ratings, "bleu", resamples=0)
    for lp in ("de-en", "fr-en"):
        rows = [row for row in read_judgments(ratings) if row.lp == lp]
        human = np.array([row.score for row in rows])
        metric = np.array([sacrebleu.sentence_bleu(row.hyp, [row.ref]).score for row in rows])
        found = values(evaluation, "bleu", lp)
        assert found["pearson"] == pytest.approx(stats.pearsonr(human, metric).statistic)
        assert found["spearman"] == pytest.approx(stats.spearmanr(human, metric).statistic)
        assert found["kendall"] == pytest.approx(stats.kendalltau(human, metric).statistic)
        means = [column.reshape(-1, 3).mean(axis=0) for column in (human, metric)]
        assert found["system_pearson"] == pytest.approx(stats.pearsonr(*means).statistic)
        assert found["system_accuracy"] == 1
    de, fr = values(evaluation, "bleu", "de-en"), values(evaluation, "bleu", "fr-en")
    assert values(evaluation, "bleu", "mean") == pytest.approx({m: (de[m] + fr[m]) / 2 for m in MEASURES})
    assert evaluation.rows == {"de-en": 60, "fr-en": 60}


def test_a_model_by_name_as_a_scorer_and_as_scores_gives_one_result(ratings):
    rows = read_judgments(ratings)
    scores = score([row.ref for row in rows], [row.hyp for row in rows], model="fast")
    evaluation = evaluate(
        rows, {"name": "fast", "scorer": shared_scorer("fast"), "scores": scores}, resamples=0
    )
    expected = values(evaluation, "scores", "mean")["pearson"]
    for label in ("name", "scorer"):
        assert values(evaluation, label, "mean")["pearson"] == pytest.approx(expected, abs=1e-3)
        assert evaluation.signatures[label]["de-en"] == scores.signature


def test_reference_free_scores_come_from_the_source(ratings):
    rows = read_judgments(ratings)[:30]
    estimates = shared_scorer("fast").estimate([row.src for row in rows], [row.hyp for row in rows])
    evaluation = evaluate(rows, {"model": "fast", "scores": estimates}, reference_free=True, resamples=0)
    found, expected = (values(evaluation, label, "mean")["pearson"] for label in ("model", "scores"))
    assert found == pytest.approx(expected, abs=1e-3)


def test_rankings_are_compared_only_within_a_ranking(tmp_path):
    def ranking(ref, systems, ranks):
        return {"ref": ref, "systems": systems, "hyps": [f"by {name}" for name in systems], "ranks": ranks}

    rows = [
        ranking("x", ["a", "b", "c"], [1, 2, 2]),
        ranking("x", ["a", "b"], [2, 1]),
        ranking("y", ["c", "a+b"], [2, 1]),
    ]
    evaluation = evaluate(write(tmp_path / "ranks.jsonl", rows), {"m": [9, 5, 9, 9, 5, 1, 6]}, resamples=0)
    # Four untied pairs: concordant, a metric tie, discordant, concordant.
    # a wins 3 of 4 comparisons, b 2 of 3 and c 0 of 2; their mean scores are 8, 16/3 and 5.
    system_pearson = stats.pearsonr([3 / 4, 2 / 3, 0], [8, 16 / 3, 5]).statistic
    assert values(evaluation, "m") == pytest.approx(
        {"wmt12_tau": 0, "pair_accuracy": 2.5 / 4, "system_accuracy": 1, "system_pearson": system_pearson}
    )
    assert evaluation.notes == ["No pearson, spearman, kendall: ranks compare only within one ranking."]


def test_a_resample_equals_the_file_with_those_segments_repeated(ratings):
    rows = read_judgments(ratings)[:60]
    counts = np.random.default_rng(1).poisson(1, 20)
    repeated = [
        replace(row, group=f"{row.group} {copy}")
        for i, row in enumerate(rows)
        for copy in range(counts[i // 3])
    ]
    measures = Panel(rows).resampled(MEASURES, np.array([row.peers["noisy"] for row in rows]))
    expected = values(evaluate(repeated, "peer:noisy", resamples=0), "peer:noisy", "de-en")
    assert {name: measure(counts.astype(float)) for name, measure in measures.items()} == pytest.approx(
        expected
    )


def test_intervals_have_the_width_that_theory_gives_and_ignore_copied_rows():
    human, noise = np.random.default_rng(2).normal(size=(2, 400))
    rows = [Judgment(f"ref {i}", "hyp", rating) for i, rating in enumerate(human)]
    once = evaluate(rows, {"m": human + noise}, resamples=500).results["m"]["all"]["pearson"]
    fisher = stats.pearsonr(human, human + noise).confidence_interval()
    assert (once.low, once.high) == pytest.approx(tuple(fisher), abs=0.015)
    # Four judgments of one segment are not four segments.
    fourfold = evaluate(rows * 4, {"m": np.tile(human + noise, 4)}, resamples=500)
    copied = fourfold.results["m"]["all"]["pearson"]
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_a_pairs_intervals_depend_on_the_seed_alone(ratings):
    def german(rows, seed):
        return evaluate(rows, "peer:noisy", resamples=40, seed=seed).results["peer:noisy"]["de-en"]

    rows = read_judgments(ratings)
    assert german(rows, 1) == german(rows[:60], 1) != german(rows, 2)


def test_a_peer_that_lacks_a_pair_has_no_mean(ratings):
    evaluation = evaluate(ratings, [], peers=True, resamples=0)
    assert values(evaluation, "peer:part", "de-en") == pytest.approx(dict.fromkeys(MEASURES, 1))
    assert evaluation.results["peer:part"]["fr-en"] == evaluation.results["peer:part"]["mean"] == {}
    assert evaluation.notes == ["No scores for peer:part on fr-en: it is not published for every row."]


def test_human_translations_are_left_out_unless_asked_for():
    rows = [Judgment("r", "a", 1), Judgment("r", "b", 9, human=True), Judgment("r", "c", 2)]
    assert values(evaluate(rows, {"m": [1, 0, 2]}), "m")["pair_accuracy"] == 1
    everyone = evaluate(rows, {"m": [1, 0, 2]}, include_human=True)
    assert values(everyone, "m")["pair_accuracy"] == pytest.approx(1 / 3)


def test_a_constant_metric_gets_notes_and_no_nan(ratings):
    evaluation = evaluate(ratings, {"flat": [0.1] * 120}, resamples=20)
    assert values(evaluation, "flat", "mean") == {
        "wmt12_tau": -1,
        "pair_accuracy": 0.5,
        "system_accuracy": 0.5,
    }
    assert evaluation.notes == [
        "No pearson, spearman, kendall, system_pearson for flat: the metric's scores are all the same."
    ]
    json.dumps(evaluation.to_dict(), allow_nan=False)


def test_one_source_segment_has_values_but_no_intervals():
    evaluation = evaluate([Judgment("r", "h", rating) for rating in (1, 2, 3)], {"m": [1, 3, 2]})
    assert evaluation.results["m"]["all"]["spearman"].value == pytest.approx(0.5)
    assert evaluation.results["m"]["all"]["spearman"].low is None
    assert "too few source segments" in evaluation.notes[-1]


def test_chinese_gets_its_own_tokeniser():
    rows = [
        Judgment("他每天骑车去学校", hyp, i, lp="en-zh") for i, hyp in enumerate(["他走路", "他每天骑车上学"])
    ]
    evaluation = evaluate(rows, "bleu", resamples=0)
    assert "eff:yes|tok:zh" in evaluation.signatures["bleu"]["en-zh"]
    assert values(evaluation, "bleu", "en-zh")["pair_accuracy"] == 1


@pytest.mark.parametrize(
    ("metrics", "options", "message"),
    [
        ({"m": [1, 2]}, {}, "there are 120 judgments"),
        ({"m": [float("inf")] * 120}, {}, r"\['m'\]\[0\] is not a finite number"),
        ([[1, 2]], {}, "with a label"),
        ([], {}, "metrics is empty"),
        ("peer:COMET", {}, "no peer 'COMET'; they have noisy, part"),
        ("bleu", {"resamples": -1}, "resamples must be at least 0"),
        ("bleu", {"seed": 0.5}, "seed must be a whole number"),
    ],
)
def test_bad_arguments_are_named(ratings, metrics, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(ratings, metrics, **options)


def test_the_command_prints_what_python_returns(ratings, capsys):
    options = "--model fast --peers --resamples 20 -l FR-en"
    command = ["evaluate", "-m", "chrf,nist", ratings, *options.split()]
    expected = evaluate(read_judgments(ratings)[60:], ["chrf", "nist", "fast"], peers=True, resamples=20)
    assert main(command) == 0
    assert capsys.readouterr() == (f"{expected}\n", "")
    assert main([*command, "-f", "json"]) == 0
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert main([*command, "-f", "tsv"]) == 0
    tau = expected.results["nist"]["fr-en"]["kendall"]
    assert f"nist\tfr-en\tkendall\t{tau.value}\t{tau.low}\t{tau.high}\n" in capsys.readouterr().out
    assert f"{tau.low:.3f}..{tau.high:.3f}" in str(expected)


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ([3], [], "at least two scores, not 1"),
        ([3, 3, 3], [], "the human scores are all the same"),
        ([1, "good"], [], "few.jsonl, line 2"),
        ([1, 2], ["-l", "de-en"], "no language pair 'de-en'"),
        ([1, 2], ["--peers"], "no published scores"),
    ],
)
def test_the_command_explains_judgments_that_it_cannot_use(tmp_path, capsys, scores, options, message):
    path = write(tmp_path / "few.jsonl", [{"ref": "a b", "hyp": "a", "score": rating} for rating in scores])
    assert main(["evaluate", path, "--model", "bleu", *options]) == 1
    out, err = capsys.readouterr()
    assert not out and message in err and err.count("\n") == 1


def test_without_scipy_the_command_names_the_extra(ratings, monkeypatch, capsys):
    for name in [name for name in sys.modules if name.startswith("deepbleu.analysis")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.delattr("deepbleu.analysis")
    monkeypatch.setitem(sys.modules, "scipy", None)
    assert main(["evaluate", ratings, "--model", "bleu"]) == 1
    assert (
        capsys.readouterr().err
        == "deepbleu evaluate: error: this needs scipy: pip install 'deepbleu[train]'\n"
    )
