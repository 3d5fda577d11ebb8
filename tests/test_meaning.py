"""What the number means: each kind of fault, in more than one sentence and language."""

import pytest

from deepbleu.scorer import shared_scorer

MUSEUM = "The museum opens again in March."


@pytest.mark.parametrize(
    ("ref", "faithful", "nonsense"),
    [
        (MUSEUM, "The museum reopens in March.", "qzv plorn tk wub eeshk"),
        (MUSEUM, "The museum reopens in March.", "My uncle repairs bicycles."),
        ("Der Zug fährt um acht Uhr ab.", "Der Zug geht um acht Uhr.", "Meine Tante backt gern Kuchen."),
        ("Завтра будет сильный дождь.", "Завтра пойдёт сильный дождь.", "фыв олдж ячс митьб"),
    ],
)
def test_nonsense_and_other_topics_are_near_the_bottom(bundled, ref, faithful, nonsense):
    good, bad = bundled.score([ref] * 2, [faithful, nonsense]).segments
    assert bad < 25
    assert good > bad + 45


@pytest.mark.parametrize(
    ("ref", "clumsy", "foreign"),
    [
        (MUSEUM, "Museum is open again at March.", "Das Museum öffnet im März wieder."),
        (
            "The shop is closed on Sundays.",
            "Shop is close in the Sundays.",
            "Le magasin est fermé le dimanche.",
        ),
        ("Wir warten seit einer Stunde.", "Wir wartet für ein Stunde.", "We have been waiting for an hour."),
    ],
)
def test_the_wrong_language_is_below_a_clumsy_attempt(bundled, ref, clumsy, foreign):
    assert bundled.score(ref, foreign) < bundled.score(ref, clumsy)


@pytest.mark.parametrize(
    ("ref", "faithful", "misleading"),
    [
        (
            "Take 5 drops; do not shake it.",
            "Use 5 drops and don't shake it.",
            "Take 50 drops; do not shake it.",
        ),
        ("Take 5 drops; do not shake it.", "Use 5 drops and don't shake it.", "Take 5 drops; do shake it."),
        (
            "The bridge is 120 metres long.",
            "The bridge is 120 meters in length.",
            "The bridge is 720 metres long.",
        ),
        (
            "The water is not safe to drink.",
            "The water isn't safe for drinking.",
            "The water is safe to drink.",
        ),
        ("Die Tür ist nicht verschlossen.", "Die Tür ist nicht abgeschlossen.", "Die Tür ist verschlossen."),
    ],
)
def test_a_changed_number_or_negation_is_below_a_paraphrase(bundled, ref, faithful, misleading):
    assert bundled.score(ref, misleading) < bundled.score(ref, faithful)


def test_unspaced_text_scores_high_for_a_near_copy(bundled):
    assert bundled.score("他每天早上骑车去学校。", "他每天早晨骑车去学校。") > 80


def test_a_long_segment_is_read_to_its_end(bundled, sentences):
    ref = " ".join(sentences[:250])
    assert len(ref.split()) > 2000
    faithful = ref.replace("repaired", "mended")
    strayed = " ".join(sentences[:125] + [f"Share prices fell by {n} points in Tokyo." for n in range(125)])
    assert bundled.score(ref, strayed) < bundled.score(ref, faithful) - 20


TRANSLATIONS = [
    ("Das Museum öffnet im März wieder.", MUSEUM, "My uncle repairs bicycles."),
    ("The train leaves at eight.", "Der Zug fährt um acht ab.", "Meine Tante backt gern Kuchen."),
]


@pytest.mark.parametrize(("source", "translation"), [case[:2] for case in TRANSLATIONS])
def test_without_a_reference_a_translation_beats_a_copy(bundled, source, translation):
    result = bundled.estimate([source] * 3, [translation, source, source[1:]])
    good, copy, near_copy = result.segments
    assert copy == 0 and near_copy < good - 15
    assert "reference-free" in result.signature


@pytest.mark.parametrize(
    "source", ["Die Straße ist seit 3 Tagen gesperrt.", "Kapıyı açmayın!", "门坏了，别开。"]
)
def test_without_a_reference_other_case_spacing_or_punctuation_hides_no_copy(bundled, source):
    copies = [source.upper(), source.title(), " ".join(source), source.replace(" ", ""), f"«{source[:-1]}»"]
    assert not bundled.estimate([source] * len(copies), copies).segments.any()


def test_without_a_reference_a_number_with_other_punctuation_is_no_copy(bundled):
    assert 0 < bundled.estimate("1.000", "10.00") < 100


@pytest.mark.parametrize(("source", "translation", "unrelated"), TRANSLATIONS)
def test_without_a_reference_default_notices_another_topic(source, translation, unrelated):
    """`fast` often does not, which the docs list among its weaknesses."""
    good, bad = shared_scorer("default").estimate([source] * 2, [translation, unrelated]).segments
    assert bad < good - 45
