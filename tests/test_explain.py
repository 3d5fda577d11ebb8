import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepbleu.cli.main import main

REF = "The ferry to Oslo leaves at 7 on weekdays."
texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=40)


def heaviest(marks):
    return max(marks, key=lambda mark: mark.weight).text


def test_the_wrong_word_and_the_missing_one_weigh_most(bundled):
    explanation = bundled.explain(REF, REF.replace("ferry", "banana"))
    assert (heaviest(explanation.wrong), heaviest(explanation.missing)) == ("banana", "ferry")
    assert explanation.score == bundled.score(REF, REF.replace("ferry", "banana"))


def test_most_words_of_a_faithful_paraphrase_are_not_marked(bundled):
    ref = "The committee will meet again on Friday to discuss the budget for next year."
    hyp = "The committee is going to meet again on Friday in order to talk about next year's budget."
    assert len(bundled.explain(ref, hyp).wrong) < len(hyp.split()) / 2


def test_a_copy_has_no_marks_and_an_empty_translation_misses_everything(bundled):
    assert bundled.explain(REF, REF) == (100, [], [])
    assert [mark.text for mark in bundled.explain("Come in now", "").missing] == ["Come", "in", "now"]


@given(texts, texts)
def test_offsets_point_into_the_text_as_given(bundled, ref, hyp):
    explanation = bundled.explain(ref, hyp, threshold=0)
    for text, marks in ((hyp, explanation.wrong), (ref, explanation.missing)):
        assert all(text[mark.start : mark.end] == mark.text and 0 <= mark.weight <= 1 for mark in marks)
        assert "".join("".join(mark.text for mark in marks).split()) == "".join(text.split())


def test_a_fault_at_the_end_of_a_long_segment_is_found(bundled, sentences):
    start = "  Cafe\u0301   " + " ".join(sentences[:80])
    explanation = bundled.explain(f"{start} {REF}", f"{start} {REF.replace('ferry', 'banana')}", threshold=0)
    assert heaviest(explanation.wrong) == "banana"


@pytest.fixture
def explain(tmp_path, capsys):
    (tmp_path / "ref.txt").write_text(f"{REF}\nCome in now\n{REF}\n")
    (tmp_path / "hyp.txt").write_text(f"{REF}\n\n{REF.replace('ferry', 'banana')} \x1b[2J\n")

    def run(*options):
        assert main(["explain", str(tmp_path / "ref.txt"), str(tmp_path / "hyp.txt"), *options]) == 0
        return capsys.readouterr().out

    return run


def test_the_command_shows_the_worst_first(explain):
    segments = json.loads(explain("--format", "json"))["segments"]
    assert [segment["line"] for segment in segments] == [2, 3, 1]
    assert segments[0]["missing"][0] == {"text": "Come", "start": 0, "end": 4, "weight": 1}
    assert explain("--worst", "1").startswith("line 2: 0.00\n  ref: {+Come in now+}\n  hyp: \n\nDeepBLEU")


def test_colour_is_for_terminals_and_the_text_cannot_steer_one(explain):
    assert "\x1b" not in explain()
    coloured = explain("--color", "always")
    assert "\x1b[1;32mCome in now\x1b[0m" in coloured
    assert "\x1b[2J" not in coloured
