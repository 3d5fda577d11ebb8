"""Enciphered pairs teach the network to judge a script that it hardly knows."""

from random import Random

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from deepbleu.scorer import shared_scorer
from deepbleu.training.batches import BatchBuilder, Draw
from deepbleu.training.build import build
from deepbleu.training.cipher import SCRIPTS, enciphered, pieces_by_script
from deepbleu.training.data import Candidate, Group
from deepbleu.training.recipe import Data, Estimator, Network, Recipe, Schedule

REF, OTHER = "The ferry left at 6, as the captain said.", "Heavy snow flooded one village."
GROUP = Group(REF, "Satz", "de-en", False, [Candidate("The ferry sailed at 6, as the captain said.", 0.5)])


def batch_of(table, group, stranger_ref, share):
    builder = BatchBuilder(table, Random(0), with_sources=True)
    stranger = Group(stranger_ref, "", "de-en", False, [])
    builder.add(Draw(group, stranger, 0, False), Schedule(synthetic=0, enciphered=share))
    return builder.batch


@given(st.sampled_from(SCRIPTS), st.integers())
def test_a_word_is_the_same_in_every_text_and_all_else_is_kept(table, script, seed):
    pieces = pieces_by_script(table)[SCRIPTS.index(script)]
    texts = ["The ferry - 12", "ferry, the 3"]
    first, second = enciphered(texts, pieces, Random(seed))
    the, ferry, *rest = first.split()
    assert rest == ["-", "12"] and second == f"{ferry}, {the} 3"
    assert regex.fullmatch(rf"\p{{{script}}}+", the + ferry)
    assert enciphered(texts, pieces, Random(seed)) == [first, second]


def test_a_translation_keeps_its_target_and_another_topic_is_ruined(table):
    batch = batch_of(table, GROUP, OTHER, share=1)
    assert batch.targets == [0.5, 0.5, -5.5]
    assert batch.refs[0] != batch.refs[1] == batch.refs[2]
    # The source stays as it was, so it is no guide to these.
    assert batch.sources[1:] == [-1, -1]
    assert batch.comparisons == [(1, 2, pytest.approx(1), 1)]


@pytest.mark.parametrize(
    ("group", "stranger_ref", "share"),
    [
        (GROUP, OTHER, 0),
        (GROUP, REF, 1),
        (GROUP, "long " * 2000, 1),
        (Group(REF, "", "de-en", True, GROUP.candidates), OTHER, 1),
    ],
    ids=["not asked for", "its own stranger", "too long", "only ranked"],
)
def test_nothing_is_added_without_sound_targets(table, group, stranger_ref, share):
    assert len(batch_of(table, group, stranger_ref, share).hyps) == 1


def test_a_cipher_that_would_teach_nothing_is_refused(tiny_base, house_style, tmp_path):
    for start in (Estimator("fast"), Network(str(tiny_base), layers=1)):
        recipe = Recipe("more", "", start, Schedule(enciphered=0.5), [Data(house_style.name)])
        with pytest.raises(ValueError, match="enciphered needs"):
            build(recipe, house_style.parent, tmp_path)


@pytest.mark.parametrize("script", SCRIPTS)
def test_default_tells_a_near_copy_from_another_topic_in_any_of_the_scripts(table, script):
    pieces = pieces_by_script(table)[SCRIPTS.index(script)]
    ref, near, other = enciphered([REF, GROUP.candidates[0].text, OTHER], pieces, Random(0))
    kept, ruined = shared_scorer().score([ref, ref], [near, other]).segments
    assert kept > 70 and ruined < 10
