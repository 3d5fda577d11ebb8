"""Similar words, found in training text, and the rules that mistake one for another."""

import re
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from deepbleu.cli.main import main
from deepbleu.models.checkpoint import load_checkpoint
from deepbleu.training.batches import BatchBuilder, Draw, plan
from deepbleu.training.data import Candidate, Group
from deepbleu.training.lexicon import WORD, lexicons
from deepbleu.training.loss import Loss
from deepbleu.training.recipe import Data, Schedule
from deepbleu.training.synthetic import Material, alter, confuse_ending, confuse_word

WORDS = "March April June buy sell purchase colour color paint painted नमस्ते"
REF, HYP = "They buy paint in March.", "In March they buy the paint, not in April."


def group(ref, *hyps, lp="de-en", src=""):
    return Group(ref, src, lp, False, [Candidate(hyp, 0.0) for hyp in hyps])


@pytest.fixture(scope="module")
def table():
    return load_checkpoint("fast").model.table


@pytest.fixture(scope="module")
def corpus(table):
    """Two references with the words under test, among some hundreds of others."""
    pieces = map(table.tokenizer.id_to_piece, range(2500))
    text = " ".join([WORDS, *(piece[1:] for piece in pieces if re.fullmatch("▁[a-z]{3,}", piece))])
    return [group(text), group(f"{text}.")]


@pytest.fixture(scope="module")
def english(corpus, table):
    return lexicons(corpus, table)["en"]


def test_similar_words_are_of_a_kind_and_of_another_stem(english):
    assert {"April", "June"} <= set(english.similar["March"])
    assert "sell" in english.similar["buy"]
    assert "colour" not in english.similar["color"]


def test_words_that_translators_exchange_are_synonyms(english, corpus, table):
    assert "purchase" in english.similar["buy"]
    exchanged = lexicons([*corpus, group("We buy it.", "We purchase it.")], table)["en"]
    assert "purchase" not in exchanged.similar["buy"] and "buy" not in exchanged.similar["purchase"]
    assert "sell" in exchanged.similar["buy"]


def test_another_ending_is_a_form_and_another_spelling_is_not(english):
    assert english.forms["paint"] == ["painted"]
    assert "colour" not in english.forms["color"]


def test_vowel_signs_do_not_split_a_word(english):
    assert "नमस्ते" in english.shares


def test_each_target_language_has_its_own_words_if_it_has_enough(corpus, table):
    found = lexicons([*corpus, group("Ein Satz.", lp="en-de"), group("Ein Satz!", lp="en-de")], table)
    assert list(found) == ["en"] and "Satz" not in found["en"].shares
    groups = [group(REF, HYP, lp="zh-en"), group("Ein Satz.", "Der Satz.", lp="en-de")]
    draws = [draw for batch in plan([(Data(""), groups)], Schedule(), found) for draw in batch]
    assert {draw.group.lp: draw.lexicon is found["en"] for draw in draws} == {"zh-en": True, "en-de": False}


@given(seed=st.integers(0, 999), rule=st.sampled_from([confuse_word, confuse_ending]))
def test_a_mistake_is_one_word_that_no_translation_has(english, seed, rule):
    source = group(REF, HYP, "They purchase it in June.")
    text = rule(Material(HYP, source, source, Random(seed), english))
    [new] = [new for old, new in zip(WORD.findall(HYP), WORD.findall(text), strict=True) if old != new]
    assert new not in WORD.findall(f"{REF} {HYP} purchase June")
    assert WORD.sub("", text) == WORD.sub("", HYP)


def test_only_a_recipe_that_asks_for_them_gets_confusions(english):
    source = group(REF, HYP, src="Sie kaufen im März Farbe.")
    materials = [Material(HYP, source, source, Random(seed), english) for seed in range(50)]
    for odds in (0, 1):
        assert any(alter(material, 1, odds)[1].confusing for material in materials) == bool(odds)


@pytest.mark.parametrize(
    ("src", "asked"), [("Sie kaufen Farbe.", True), ("Sie kaufen Farbe.", False), ("", True)]
)
def test_token_labels_reach_the_source_head_if_asked_and_the_row_has_a_source(src, asked):
    model = load_checkpoint("fast").model.eval()
    schedule = Schedule(synthetic=0, source_tokens=asked)

    def loss(spans):
        builder = BatchBuilder(model.table, Random(0), with_sources=True)
        for one in (
            Group(REF, src, "", False, [Candidate(HYP, 0.0, spans)]),
            group("Yes.", "No.", src="Ja."),
        ):
            builder.add(Draw(one, one, 0), schedule)
        batch = builder.batch
        return Loss(1, schedule, False)(model, model.encode(list(batch.texts), batch.ids), batch)

    [gradient] = torch.autograd.grad(
        loss([(3, 8, "major")]) - loss([]), model.source_head.hypothesis.fault.bias
    )
    assert (gradient.abs().item() > 1e-4) == (asked and bool(src))


def test_confusions_are_refused_where_there_is_too_little_text(house_style, tmp_path, capsys):
    recipe = tmp_path / "r.toml"
    recipe.write_text(
        f'[continuation]\nstart = "fast"\n[schedule]\nconfusing_odds = 1\n[[data]]\nfile = "{house_style.name}"'
    )
    assert main(["train", "--recipe", str(recipe), str(house_style.parent), "-o", str(tmp_path / "m")]) == 1
    assert "confusing_odds would do nothing" in capsys.readouterr().err
