"""BLEU and chrF against sacreBLEU; NIST against cases worked by hand and against its definition."""

import math
import warnings
from collections import Counter
from importlib.util import find_spec
from itertools import zip_longest

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from deepbleu import bleu, chrf, nist
from deepbleu.baselines import counts

quick = settings(max_examples=60, derandomize=True, deadline=None)


def corpora(words):
    sentences = st.lists(st.sampled_from(words), max_size=9).map(" ".join)
    segments = st.tuples(st.lists(sentences, min_size=1, max_size=3), sentences)
    return st.lists(segments, min_size=1, max_size=5).map(lambda rows: list(zip(*rows, strict=True)))


MIXED = corpora(["a", "A", "cat", "sat,", "3.5", "&quot;", "Élan", "élan", "学校", "«x»", "\t"])


@quick
@given(MIXED, st.sampled_from(["13a", "intl", "zh", "char", "none"]), st.booleans())
def test_bleu_equals_sacrebleu(corpus, tokenize, lowercase):
    refs, hyps = corpus
    options = {"tokenize": tokenize, "lowercase": lowercase}
    theirs, ours = sacrebleu.BLEU(**options), bleu(refs, hyps, **options)
    assert ours == pytest.approx(theirs.corpus_score(hyps, list(zip_longest(*refs))).score, abs=1e-9)
    assert ours.signature == str(theirs.get_signature())
    sentences = [sacrebleu.sentence_bleu(h, r, **options).score for r, h in zip(refs, hyps, strict=True)]
    assert ours.segments == pytest.approx(sentences, abs=1e-9)


@quick
@given(MIXED, st.booleans())
def test_chrf_equals_sacrebleu(corpus, lowercase):
    refs, hyps = corpus
    theirs, ours = sacrebleu.CHRF(lowercase=lowercase), chrf(refs, hyps, lowercase=lowercase)
    assert ours == pytest.approx(theirs.corpus_score(hyps, list(zip_longest(*refs))).score, abs=1e-9)
    assert ours.signature == str(theirs.get_signature())
    sentences = [theirs.sentence_score(hyp, ref).score for ref, hyp in zip(refs, hyps, strict=True)]
    assert ours.segments == pytest.approx(sentences, abs=1e-9)


def test_nist_of_a_case_worked_by_hand():
    # Of 6 reference words, "a" is worth log2(6/2) bits and the others log2(6); "a b" is worth log2(2/1).
    refs, hyps = ["a b c", "a d e"], ["a b x", "e a"]
    a, other = math.log2(3), math.log2(6)
    result = nist(refs, hyps)
    penalty = 0.5 ** (math.log(5 / 6) / math.log(2 / 3)) ** 2
    assert result == pytest.approx(penalty * (2 * (a + other) / 5 + 1 / 3))
    # The second hypothesis has two thirds of its reference's length, which halves its score.
    assert result.segments == pytest.approx([(a + other) / 3 + 1 / 2, (a + other) / 2 / 2])


def test_nist_keeps_the_scripts_quirk_for_the_token_0():
    # "7 b" is certain once "7" is seen, but "0 b" is weighed against both words of the reference.
    assert (nist("7 b", "7 b"), nist("0 b", "0 b"), nist("00 b", "00 b")) == (1, 2, 1)


def test_nist_tokenises_and_lowercases_as_the_script_does():
    assert (
        nist('Say "HI", 3.5', "say &quot;hi&quot; , 3.5") == nist('say " hi " , 3.5', 'say " hi " , 3.5') > 0
    )
    assert nist("É x", "é x") == nist("É x", "q x")
    assert nist("A x", "a x", lowercase=False) == nist("A x", "q x")
    assert nist("a\x1cb c", "a\x1cb c") == nist("ab c", "ab c")
    assert nist("a-\nb c", "a- b c") == nist("a- b c", "a- b c")


def nist_by_definition(refs, hyps, chosen):
    def ngrams(text, n):
        words = text.split()
        return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))

    seen = sum((ngrams(ref, n) for each in refs for ref in each for n in range(1, 6)), Counter())
    seen[()] = sum(len(ref.split()) for each in refs for ref in each)
    total = 0
    for n in range(1, 6):
        bits = 0
        for i in chosen:
            for gram, count in ngrams(hyps[i], n).items():
                if matches := min(count, max(ngrams(ref, n)[gram] for ref in refs[i])):
                    bits += matches * math.log2(seen[() if gram[:-1] == ("0",) else gram[:-1]] / seen[gram])
        total += bits / max(sum(ngrams(hyps[i], n).total() for i in chosen), 1)
    if not total:
        return 0
    ref_length = sum(len(ref.split()) / len(refs[i]) for i in chosen for ref in refs[i])
    ratio = sum(len(hyps[i].split()) for i in chosen) / ref_length
    return total * 0.5 ** (math.log(min(ratio, 1)) / math.log(2 / 3)) ** 2


@quick
@given(corpora(["a", "b", "c", "0"]))
def test_nist_follows_its_definition(corpus):
    refs, hyps = corpus
    result, everything = nist(refs, hyps), range(len(hyps))
    assert result == pytest.approx(nist_by_definition(refs, hyps, everything))
    assert result.segments == pytest.approx([nist_by_definition(refs, hyps, [i]) for i in everything])


def test_ngram_counts_survive_many_merges(monkeypatch):
    monkeypatch.setattr(counts, "_SMALLEST_MERGE", 3)
    segments = [[(i % 7, j % 5) for j in range(i)] for i in range(30)]
    expected = Counter(ngram for segment in segments for ngram in segment)
    assert counts.NgramCounts(segments).of([*expected, (9, 9)]).tolist() == [*expected.values(), 0]


@pytest.mark.parametrize("metric", [bleu, nist])
@pytest.mark.parametrize(
    "text", ["他每天早上骑车去学校。", "彼は毎朝自転車で学校へ行きます。", "เขาขี่จักรยานไปโรงเรียนทุกเช้า"]
)
def test_unspaced_text_gets_a_warning_that_points_at_the_caller(metric, text):
    hyp = text[:4] + text[5:]
    with pytest.warns(UserWarning, match="without spaces.*'zh'") as caught:
        unsplit = metric(text, hyp)
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        assert metric(text, hyp, tokenize="char") > unsplit == metric(text, hyp, tokenize="13a")


@pytest.mark.parametrize("metric", [bleu, nist])
@pytest.mark.parametrize(
    "text", ["他 每天 早上 骑车 去 学校 。", "그는 매일 학교에 간다.", "The sign said 禁止吸烟 in red."]
)
def test_spaced_text_gets_no_warning(metric, text):
    with warnings.catch_warnings(action="error"):
        assert metric(text, text) > 0


@pytest.mark.parametrize("metric", [bleu, nist])
def test_the_tokeniser_is_in_the_signature_and_an_unknown_one_is_refused(metric):
    assert "|tok:13a|" in metric("a", "a").signature
    assert "|tok:zh|" in metric("a", "a", tokenize="zh").signature
    with pytest.raises(ValueError, match="unknown tokeniser 'moses': choose from .*intl"):
        metric("a", "a", tokenize="moses")


@pytest.mark.skipif(find_spec("MeCab") is not None, reason="MeCab is installed")
def test_a_tokeniser_that_is_not_installed_says_how_to_get_it():
    with pytest.raises(ImportError, match=r"pip install 'sacrebleu\[ja\]'"):
        bleu("a", "a", tokenize="ja-mecab")
