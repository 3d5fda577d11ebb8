"""Paragraphs are judged sentence by sentence."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepbleu.inference.sentences import joined_scores, scores_by_sentence, sentence_pairs
from deepbleu.inference.windows import windows
from deepbleu.scorer import shared_scorer

FERRY, VOTE, RAIN = (
    "The ferry left the harbour at dawn.",
    "Parliament will vote on the budget tomorrow.",
    "Heavy rain flooded several villages.",
)
REF = f"{FERRY} {VOTE} {RAIN}"
# Two sentences, and what stands between them.
SCRIPTS = {
    "Amharic": ("መርከቡ ጠዋት ወደቡን ለቀቀ።", "ከባድ ዝናብ መንደሮችን አጥለቀለቀ።", " "),
    "Armenian": ("Նավը մեկնեց լուսաբացին։", "Անձրևը հեղեղեց գյուղերը։", " "),
    "Burmese": ("သင်္ဘော ထွက်သွားသည်။", "မိုး သည်းထန်စွာ ရွာသည်။", " "),
    "Georgian": ("გემი გამთენიისას გავიდა.", "წვიმამ სოფლები დატბორა.", " "),
    "Hindi, unspaced": ("नाव सुबह रवाना हुई।", "बारिश से गाँव डूब गए।", ""),
    "Japanese, with full-width dots": ("船は夜明けに港を出た．", "大雨で村が浸水した．", ""),
    "Japanese, with two marks": ("船はもう港を出たの？！", "大雨で村が浸水した。", ""),
    "Khmer": ("កប៉ាល់បានចេញពីកំពង់ផែ។", "ភ្លៀងបានជន់លិចភូមិ។", " "),
    "Urdu": ("کشتی صبح سویرے روانہ ہوئی۔", "بارش سے کئی گاؤں ڈوب گئے۔", " "),
    "French quotes": ("Il a dit : « Le bateau est parti. »", "La pluie a inondé des villages.", " "),
    "German quotes": ("Er sagte: ‚Die Fähre ist schon fort.‘", "Der Regen flutete mehrere Dörfer.", " "),
    "German guillemets": ("Die Fähre ist schon lange fort.", "»Der Regen flutete mehrere Dörfer.«", " "),
    "square brackets": ("[The ferry left the harbour.]", RAIN, " "),
    "a quoted number": ('She said: "The ferry leaves at 7."', RAIN, " "),
}
paragraphs = st.lists(
    st.sampled_from([f"{FERRY} ", f"{VOTE} ", "Yes! ", "他每天早上骑车去学校。", "and ", "."])
)


def cut(ref, hyp):
    return [(part.ref.strip(), part.hyp.strip()) for part in sentence_pairs(ref, hyp)]


@given(paragraphs.map("".join), paragraphs.map("".join))
def test_no_text_is_lost_and_no_part_is_one_sided(ref, hyp):
    parts = sentence_pairs(ref, hyp)
    assert ("".join(part.ref for part in parts), "".join(part.hyp for part in parts)) == (ref, hyp)
    for part in parts:
        assert ref[part.ref_start :].startswith(part.ref) and hyp[part.hyp_start :].startswith(part.hyp)
        assert len(parts) == 1 or (part.ref.strip() and part.hyp.strip())


@pytest.mark.parametrize(
    ("translated", "space"),
    [
        (
            ["At dawn the ferry sailed.", "Tomorrow MPs vote on the budget!", "Rain flooded some villages."],
            " ",
        ),
        (
            [
                "Die Fähre fuhr im Morgengrauen ab.",
                "Morgen stimmt das Parlament ab.",
                "Regen flutete Dörfer.",
            ],
            " ",
        ),
        (["渡轮在黎明时离开了港口。", "议会明天将就预算进行表决。", "暴雨淹没了几个村庄。"], ""),
    ],
)
def test_sentences_meet_their_translations(translated, space):
    assert cut(REF, space.join(translated)) == list(zip([FERRY, VOTE, RAIN], translated, strict=True))


@pytest.mark.parametrize(("first", "second", "space"), SCRIPTS.values(), ids=SCRIPTS)
def test_each_script_and_style_of_quoting_is_cut_where_its_sentences_end(first, second, space):
    text = first + space + second
    assert cut(text, text) == [(first, first), (second, second)]


@pytest.mark.parametrize(("first", "second", "space"), SCRIPTS.values(), ids=SCRIPTS)
def test_a_long_text_is_cut_into_windows_at_the_same_ends(first, second, space):
    text = space.join([first, second] * 23)
    parts = windows(text, text)
    assert len(parts) > 1
    assert all(part.ref.strip().endswith((first, second)) for part in parts)


@pytest.mark.parametrize(
    "sentence",
    [
        "မိုးသည်းထန်စွာရွာပြီး၊ ရွာအများအပြား ရေကြီးခဲ့သည်။",
        "新しい橋の長さはおよそ１．５キロメートルになる予定です。",
        "昨天晚上我們終於見到了約翰．史密斯和他的全家人。",
        "他昨天买了一本《谁动了我的奶酪？》送给刚刚毕业的妹妹。",
        "She asked her brother “Are you coming?” and then left the house.",
    ],
)
def test_a_mark_inside_a_sentence_ends_none(sentence):
    assert cut(sentence, sentence) == [(sentence, sentence)]


def test_sentences_that_one_side_merges_stay_together():
    merged = "The ferry left the harbour at dawn, and parliament will vote on the budget tomorrow."
    assert cut(REF, f"{merged} {RAIN}") == [(f"{FERRY} {VOTE}", merged), (RAIN, RAIN)]


def test_an_omitted_sentence_stays_with_a_neighbour():
    first, second = cut(REF, f"{FERRY} {RAIN}")
    assert FERRY in first[0] and RAIN in second[0]
    assert (first[1], second[1]) == (FERRY, RAIN)


@pytest.mark.parametrize(
    "middle", ["Mr. Smith", "J. Smith", "Prof. Smith", "am 3. Mai", "am 2.-3. Mai", "approx. twenty"]
)
def test_an_abbreviation_ends_no_sentence(middle):
    text = f"Nobody in the whole town expected {middle} to arrive before the ferry did."
    assert cut(text, text) == [(text, text)]


@pytest.mark.parametrize("ending", ["COVID-19", "the fog at 10:30"])
def test_a_number_that_is_no_ordinal_can_end_a_sentence(ending):
    first = f"The ferry stayed in port because of {ending}."
    assert cut(f"{first} {VOTE}", f"{first} {VOTE}") == [(first, first), (VOTE, VOTE)]


def test_joining_by_hand():
    joined = joined_scores(np.array([70.0, 90, 90, 90, 90, 100, 100, 25, 100]), [1, 4, 4])
    assert joined == pytest.approx([70, 81, 50])


def test_a_sentence_that_systems_share_is_judged_once_and_a_copy_never():
    asked = []

    def judge(refs, hyps):
        asked.extend(hyps)
        return np.full(len(hyps), 50.0)

    sailed, snow = "At dawn the ferry sailed.", "Heavy snow flooded one village."
    hyps = [f"{sailed} {VOTE} {RAIN}", f"{sailed} {VOTE} {snow}"]
    scores = scores_by_sentence(judge, [REF] * 2, hyps, by_source=False)
    assert asked == [sailed, snow]
    assert scores == pytest.approx(joined_scores(np.array([50.0, 100, 100, 50, 100, 50]), [3, 3]))


def test_default_gives_a_paragraph_the_joined_scores_and_the_marks_of_its_sentences():
    scorer = shared_scorer()
    hyps = ["The ferry left the airport at dawn.", VOTE, "Heavy snow flooded one village."]
    apart = scorer.score([FERRY, VOTE, RAIN], hyps).segments
    paragraph = " ".join(hyps)
    assert scorer.score(REF, paragraph) == pytest.approx(joined_scores(apart, [3])[0], abs=0.01)
    alone = scorer.explain(RAIN, hyps[2], threshold=0).wrong
    together = scorer.explain(REF, paragraph, threshold=0).wrong[-len(alone) :]
    assert [mark.weight for mark in together] == pytest.approx([mark.weight for mark in alone], abs=1e-3)
    assert [paragraph[mark.start : mark.end] for mark in together] == [mark.text for mark in alone]


def test_an_omitted_sentence_costs_more_than_a_changed_word(bundled):
    assert bundled.score(REF, f"{FERRY} {RAIN}") < bundled.score(REF, REF.replace("several", "some")) - 10


@pytest.mark.parametrize("script", ["Armenian", "Georgian", "Khmer", "Urdu"])
def test_default_notices_a_sentence_that_repeats_its_neighbour_in_place_of_its_own(script):
    first, second, space = SCRIPTS[script]
    assert shared_scorer().score(space.join([first, second, first]), space.join([first, second, second])) < 50
