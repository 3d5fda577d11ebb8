"""Text in capitals scores as it does in ordinary case, unless only the translation shouts."""

from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from deepbleu import DeepBLEU
from deepbleu.judgments import read_judgments
from deepbleu.models.capitals import as_read, in_capitals, recased
from deepbleu.training.adapt import adapt
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Network

SOURCE = "Ne pas ouvrir la porte pendant que le train roule."
# A reference, a sound translation and a text on another topic.
CASES = {
    "English": (
        "Do not open the door while the train is moving.",
        "Don't open the door when the train moves.",
        "My mother baked the bread in the morning.",
    ),
    "Russian": (
        "Не открывайте дверь во время движения поезда.",
        "Не открывайте двери, пока поезд едет.",
        "Моя мать испекла хлеб рано утром.",
    ),
    "French": (
        "N'ouvrez pas la porte pendant que le train roule.",
        "Ne pas ouvrir la porte quand le train roule.",
        "Ma mère a fait du pain tôt dans la matinée.",
    ),
}
# Among them are letters whose other case is longer, or depends on its place in the word.
TEXTS = st.text("ABIİıßẞΣςЯǅᏣᲐ中 a.'’1\u0301\u0307", max_size=30)


@pytest.mark.parametrize("language", CASES)
def test_capitals_on_both_sides_hardly_move_a_score(bundled, language):
    ref, *hyps = CASES[language]
    plain = bundled.score([ref] * 2, hyps).segments
    assert bundled.score([ref.upper()] * 2, map(str.upper, hyps)).segments == pytest.approx(plain, abs=3)
    assert bundled.score([ref.upper()] * 2, hyps).segments == pytest.approx(plain, abs=3)


def test_a_source_in_capitals_is_read_too(bundled):
    _, *hyps = CASES["English"]
    plain = bundled.estimate([SOURCE] * 2, hyps).segments
    loud = bundled.estimate([SOURCE.upper()] * 2, map(str.upper, hyps)).segments
    assert loud == pytest.approx(plain, abs=5)


def test_a_translation_that_shouts_alone_is_marked_down(bundled):
    ref, hyp, _ = CASES["English"]
    assert bundled.score(ref, hyp.upper()) < bundled.score(ref, hyp) - 3


def test_an_explanation_marks_the_words_as_they_were_written(bundled):
    ref = "İZMİR IS FAR AWAY FROM HERE. DO NOT OPEN THE DOOR WHILE THE TRAIN IS MOVING."
    explanation = bundled.explain(ref, ref.replace("DOOR", "BANANA"))
    assert [(mark.text, mark.start) for mark in explanation.wrong] == [("BANANA", ref.index("DOOR"))]
    assert [mark.text for mark in explanation.missing] == ["DOOR"]


@pytest.mark.parametrize(
    ("loud", "read"),
    [
        ("THE TRAIN TO PARIS IS LATE. ASK NATO WHY.", "The train to Paris is late. Ask NATO why."),
        ("DIE STRAßE IST GESPERRT", "Die Straße ist gesperrt"),
        ("KAPIYI İÇERİDEN AÇ", "Kapıyı içeriden aç"),
        ("TAKE 5 mg WITH WATER", "Take 5 mg with water"),
    ],
)
def test_names_acronyms_and_first_words_keep_their_capitals(table, loud, read):
    assert as_read(loud, loud, table.tokenizer) == (read, read)


@pytest.mark.parametrize("text", ["", "NATO", "The EU, NATO and UNESCO met.", "北京欢迎你", "A4 X5 B2"])
def test_acronyms_are_no_text_in_capitals(text):
    assert not in_capitals(text)


@given(TEXTS)
@example("İİİ ẞẞ ΣΣ")
def test_every_character_keeps_its_place_and_changes_only_its_case(table, text):
    read = recased(text, table.tokenizer)
    assert len(read) == len(text)
    assert all(new in (old, old.lower()[0], "ı", "ς") for old, new in zip(text, read, strict=True))


def test_a_joint_model_reads_capitals_too(tiny_base):
    model = from_pretrained(Network(str(tiny_base), layers=2, joint=True)).eval().requires_grad_(False)
    ref, hyp = "The teacher sold an old clock.", "The teacher found a small boat."
    loud, plain, shouted = model.score_pairs([ref.upper(), ref, ref], [hyp.upper(), hyp, hyp.upper()])
    assert loud == pytest.approx(plain) != shouted


def test_ratings_of_text_in_capitals_teach_what_scoring_will_read(house_style, tmp_path):
    rows = [replace(row, ref=row.ref.upper(), hyp=row.hyp.upper()) for row in read_judgments(house_style)]
    adapt("fast", rows, tmp_path / "m")
    ref = "THE DRIVER CLEANED A SMALL BOAT."
    hyps = [ref[:-1] + ", INDEED, YOU SEE.", ref[:-1] + " REALLY."]
    liked, loathed = DeepBLEU(tmp_path / "m").score([ref, ref], hyps).segments
    assert liked > loathed + 10
