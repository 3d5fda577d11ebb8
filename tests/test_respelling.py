"""Characters that the vocabulary lacks match where they are the same, and nowhere else."""

import io

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from deepbleu.models.respelling import Respeller
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import Network

REF = "The ferry left the harbour early because the captain feared a storm"
NEAR = "The ferry left the harbour early because the skipper feared a storm"
OTHER = "Heavy snow blocked every mountain road to our village during winter"
# Each script's first letter, and what it writes between words.
SCRIPTS = {
    "Tibetan": ("\u0f49", "\u0f0b"),
    "Syriac": ("\u0712", " "),
    "Mongolian": ("\u1820", " "),
    "Cham": ("\uaa00", " "),
    "Thaana": ("\u0780", " "),
    "NKo": ("\u07ca", " "),
    "Cherokee": ("\u13a0", " "),
    "Canadian syllabics": ("\u1401", " "),
    "Ol Chiki": ("\u1c5a", " "),
    "Tifinagh": ("\u2d30", " "),
    "Meetei Mayek": ("\uabc0", " "),
    "Adlam": ("\U0001e922", " "),
}
# Among them are characters that vanish, or grow, when the tokeniser normalises them.
TEXTS = st.text("ab .1ܐܝᐃᓄᒃབོད་།ދި犰🤫🚁\u200b\u0f77\u3300\ufb01\u0301", max_size=30)


def written_in(script, text):
    first, between = SCRIPTS[script]
    return regex.sub("[a-z]", lambda m: chr(ord(first) + ord(m[0]) - ord("a")), text.lower()).replace(
        " ", between
    )


@pytest.mark.parametrize("script", SCRIPTS)
def test_another_topic_scores_far_below_a_near_copy(bundled, script):
    ref, near, other = (written_in(script, text) for text in (REF, NEAR, OTHER))
    kept, ruined = bundled.score([ref, ref], [near, other]).segments
    assert kept > 70 and ruined < 50


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_changed_word_is_the_likeliest_to_be_wrong(bundled, script):
    words = bundled.explain(written_in(script, REF), written_in(script, NEAR), threshold=0).wrong
    worst = max(words, key=lambda word: word.weight)
    assert NEAR.index("skipper") <= worst.start < worst.end <= NEAR.index("feared")


@pytest.mark.parametrize("text", ["ꆈꌠꉙ", "ᥖᥭᥰᥘᥫᥴ", "ᦟᦲᧅᦷᦎ"], ids=["Yi", "Tai Le", "New Tai Lue"])
def test_an_unspaced_script_is_explained_by_its_characters(bundled, text):
    assert [word.text for word in bundled.explain(text + ".", text[1:], threshold=0).wrong] == list(text[1:])


@pytest.mark.parametrize(("right", "wrong"), [("🤫", "🚁"), ("犰狳", "飕飕"), ("ᏣᎳᎩ", "ᎠᎹᏱ")])
def test_one_rare_character_does_not_pass_for_another(bundled, right, wrong):
    hyps = [f"She wrote {word} on the card." for word in (right, wrong)]
    same, changed = bundled.score([f"She put {right} on the card."] * 2, hyps).segments
    assert same > changed + 2


def test_a_rare_emoji_becomes_a_symbol_and_rare_letters_become_letters(table):
    emoji, letters = (
        "".join(table.tokenizer.id_to_piece(ids[1:-1])) for ids in table.tokenize(["🤫", "ᐃᓄᒃᑎᑐᑦ"])
    )
    assert regex.fullmatch(r"▁\p{So}+", emoji) and regex.fullmatch(r"▁\p{Sinhala}+", letters)


def test_a_word_has_the_same_tokens_in_any_place_and_letter_case(table):
    alone, later, small = table.tokenize(["ᏣᎳᎩᎯ", "ᎠᎹ ᏣᎳᎩᎯ", "ᏣᎳᎩᎯ".lower()])
    assert alone == small and alone[1:] == later[2:]


def test_the_few_letters_that_the_vocabulary_has_of_a_script_are_respelt_with_the_rest(table):
    word = "ܡܕܝܬܐ"
    assert table.tokenizer.unk_id() not in table.tokenizer.encode(word)
    assert table.offsets(word)[1:-1] == [(0, 3), (3, 5)] and len(table.tokenize([word])[0]) == 4


def test_a_vocabulary_with_words_of_such_a_script_keeps_them():
    words, model = ["ܡܕܝܬܐ", "ܓܘܪܐ", "ܠܝܠܐ"], io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(words * 50), model_writer=model, hard_vocab_limit=False, minloglevel=2
    )
    tokenizer, text = SentencePieceProcessor(model_proto=model.getvalue()), "ܡܕܝܬܐ ܪܘܓܠ"
    assert [token.id for token in Respeller(tokenizer).tokens(text)] == tokenizer.encode(text)


@given(TEXTS)
def test_no_token_is_unknown_and_each_has_its_characters(table, text):
    (ids,), offsets = table.tokenize([text]), table.offsets(text)
    assert table.tokenizer.unk_id() not in ids and len(ids) == len(offsets)
    assert offsets == sorted(offsets) and all(0 <= start <= end <= len(text) for start, end in offsets)
    covered = {place for start, end in offsets for place in range(start, end)}
    assert covered >= {place for place, character in enumerate(text) if character.isalpha()}


def test_a_vocabulary_with_nothing_to_respell_in_keeps_its_unknown_token(tiny_base):
    table = from_pretrained(Network(str(tiny_base), layers=0)).table
    (ids,) = table.tokenize(["The ᐃᓄᒃ 🤫"])
    assert ids.count(table.tokenizer.unk_id()) == 2 and len(ids) == len(table.offsets("The ᐃᓄᒃ 🤫"))
