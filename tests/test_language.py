"""A translation into the wrong language scores low, however well it keeps the meaning."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepbleu import DeepBLEU
from deepbleu.inference.language import foreignness
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Network

NEWS = {
    "German": "Der Rat hat den neuen Haushalt am Dienstag nach langer Debatte gebilligt.",
    "French": "Le conseil a approuvé le nouveau budget mardi après un long débat.",
    "Polish": "Rada zatwierdziła nowy budżet we wtorek po długiej debacie.",
    "Russian": "Совет утвердил новый бюджет во вторник после долгих дебатов.",
    "Turkish": "Konsey, uzun bir tartışmanın ardından salı günü yeni bütçeyi onayladı.",
}
# Between a start and an end token.
IDS = st.lists(st.integers(4, 3000), max_size=25).map(lambda ids: np.array([1, *ids, 2]))


@pytest.fixture(scope="module")
def unchecked(bundled, tmp_path_factory):
    """The same weights, in a checkpoint that does not ask for the check."""
    folder = tmp_path_factory.mktemp("unchecked") / "model"
    bundled.save(folder)
    config = json.loads((folder / "config.json").read_text())
    del config["model"]["language_cost"]
    (folder / "config.json").write_text(json.dumps(config))
    return DeepBLEU(folder)


@pytest.mark.parametrize("wanted", NEWS)
def test_the_right_meaning_in_another_language_scores_low(bundled, wanted):
    others = [text for language, text in NEWS.items() if language != wanted]
    assert bundled.score([NEWS[wanted]] * len(others), others).segments.max() < 35


@pytest.mark.parametrize(
    ("ref", "hyp"),
    [
        (NEWS["German"], "Nach einer langen Aussprache billigte der Rat am Dienstag den neuen Etat."),
        (NEWS["Russian"], "После длительного обсуждения во вторник совет принял новый бюджет."),
        ("It's inedible.", "No way to eat"),
        ("Okay, fine.", "All right"),
        ("Erledigt.", "Fertig!"),
        ("Yes", "\u200b"),
    ],
)
def test_a_paraphrase_loses_nothing_however_short(bundled, unchecked, ref, hyp):
    assert bundled.score(ref, hyp) == unchecked.score(ref, hyp)


def test_a_source_is_meant_to_be_in_another_language(bundled, unchecked):
    pair = NEWS["German"], NEWS["French"]
    assert bundled.estimate(*pair) == unchecked.estimate(*pair)
    assert bundled.score(*pair) < unchecked.score(*pair)


def test_an_explanation_marks_the_foreign_words(bundled):
    marks = bundled.explain(NEWS["German"], NEWS["French"]).wrong
    assert {mark.text for mark in marks} >= set(NEWS["French"].rstrip(".").split())


def test_a_recipe_asks_for_the_check(tiny_base):
    assert from_pretrained(Network(str(tiny_base), layers=0, language_cost=2)).config["language_cost"] == 2


@given(st.lists(IDS, min_size=2, max_size=4))
def test_foreignness_is_mutual_and_ignores_order_repeats_and_other_texts(table, texts):
    one, other = texts[:2]
    jumbled = np.array([1, *one[-2:0:-1], *one[1:-1], 2])
    there, back = foreignness(table, texts, [0, 1], [1, 0])
    assert there == pytest.approx(back) == pytest.approx(foreignness(table, [jumbled, other], [0], [1])[0])
    assert there >= 0


def test_many_pairs_get_what_each_gets_alone(table):
    ids = list(map(np.array, table.tokenize(list(NEWS.values()))))
    refs, hyps = np.random.default_rng(0).integers(len(ids), size=(2, 9000))
    alone = np.array([[foreignness(table, [a, b], [0], [1])[0] for b in ids] for a in ids])
    assert foreignness(table, ids, refs.tolist(), hyps.tolist()) == pytest.approx(alone[refs, hyps], abs=1e-4)
    assert ((alone > 0) == ~np.eye(len(ids), dtype=bool)).all()
