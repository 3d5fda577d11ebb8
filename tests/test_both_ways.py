"""Human translations, in both directions, teach the head that needs no reference."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepbleu.scorer import shared_scorer
from deepbleu.training.batches import plan
from deepbleu.training.data import GOOD_TARGET, Candidate, Group, human_pairs
from deepbleu.training.recipe import Data, Schedule, load_recipe
from deepbleu.training.synthetic import Material, change_topic, copy_source

GROUPS = [Group(f"English {n}", f"Hausa {n}", "ha-en", False, [Candidate("machine", -1)]) for n in range(9)]


def drawn(data):
    return [draw for batch in plan([(data, GROUPS)], Schedule()) for draw in batch]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc"), st.booleans())), st.booleans())
def test_each_pair_is_one_good_translation_unless_it_is_a_copy(rows, backwards):
    groups = [Group(ref, src, "", ranked, [Candidate("machine", -1)]) for src, ref, ranked in rows]
    pairs = human_pairs(groups, backwards=backwards)
    wanted = {(ref, src) if backwards else (src, ref) for src, ref, _ in rows if src != ref}
    assert sorted((pair.src, pair.ref) for pair in pairs) == sorted(wanted)
    assert all(pair.candidates == [Candidate(pair.ref, GOOD_TARGET)] and not pair.ranked for pair in pairs)


def test_each_direction_adds_passes_on_a_scale_of_its_own():
    draws = drawn(Data("", passes=1, both_ways=2))
    firsts = [(draw.scale, draw.group.src, draw.group.candidates[0].text) for draw in draws]
    assert sorted(first for first in firsts if first[1].endswith("0")) == [
        (0, "Hausa 0", "machine"),
        *[(1, "Hausa 0", "English 0")] * 2,
        *[(2, "English 0", "Hausa 0")] * 2,
    ]


def test_another_topic_is_in_the_translations_language_and_a_copy_in_the_other():
    draws = drawn(Data("", passes=0, both_ways=1))
    assert len(draws) == 2 * len(GROUPS)
    for draw in draws:
        material = Material(draw.group.ref, draw.group, draw.stranger, Random(0))
        language = material.text.split()[0]
        assert change_topic(material).split()[0] == language != copy_source(material).split()[0]


@pytest.mark.parametrize("start", ["[network]\nbase = 'x'", "[continuation]\nstart = 'x'"])
def test_a_head_that_would_see_a_copy_of_its_reference_is_refused(start, tmp_path):
    (tmp_path / "bad.toml").write_text(f"{start}\n[[data]]\nfile = 'a'\nboth_ways = 1")
    with pytest.raises(ValueError, match=r"bad.toml: both_ways .* needs an \[estimator\]"):
        load_recipe(tmp_path / "bad.toml")


def test_default_notices_another_topic_between_two_languages_that_its_base_lacks():
    xhosa = "Abantwana baya esikolweni kusasa ngebhasi."
    zulu, other = "Izingane ziya esikoleni ekuseni ngebhasi.", "Umama upheka ukudla ekhishini ebusuku."
    good, bad = shared_scorer().estimate([xhosa, xhosa], [zulu, other]).segments
    assert bad < good - 45
