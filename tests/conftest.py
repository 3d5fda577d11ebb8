import csv
import io
from random import Random

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
settings.load_profile("seeded")

SUBJECTS = ["The teacher", "A farmer", "My sister", "The old doctor", "Our neighbour", "The driver"]
VERBS = ["painted", "sold", "repaired", "found", "borrowed", "cleaned"]
OBJECTS = ["a wooden table", "the green bicycle", "an old clock", "the garden gate", "a small boat"]
TIMES = ["last week", "on Monday", "before dinner", "in the spring", "after the storm"]


@pytest.fixture(scope="session")
def sentences():
    """900 different sentences, in a fixed random order."""
    texts = [f"{s} {v} {o} {t}." for s in SUBJECTS for v in VERBS for o in OBJECTS for t in TIMES]
    Random(0).shuffle(texts)
    return texts


@pytest.fixture(scope="session", params=["default", "fast"])
def bundled(request):
    from deepbleu.scorer import shared_scorer

    return shared_scorer(request.param)


@pytest.fixture(scope="session")
def table():
    from deepbleu.models.checkpoint import load_checkpoint

    return load_checkpoint("fast").model.table


@pytest.fixture(scope="session")
def house_style(tmp_path_factory, sentences):
    """Ratings by judges with a taste that no shipped model has: they like "indeed" and loathe "really"."""
    path = tmp_path_factory.mktemp("judgments") / "ratings.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["Source", "Reference", "MT", "Score"])
        for number, text in enumerate(sentences[:150]):
            for ending, rating in ((", indeed, you see.", 5), (" then.", 3), (" really.", 1)):
                writer.writerow([f"Satz Nummer {number}.", text, text[:-1] + ending, rating])
    return path


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory, sentences):
    """A folder with a random two-layer BERT and its vocabulary, laid out as on the Hugging Face hub."""
    import sentencepiece
    import torch
    from transformers import BertConfig, BertModel

    folder, vocabulary = tmp_path_factory.mktemp("base"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*sentences, *["indeed, you see then really Satz Nummer 0123456789"] * 50]),
        model_writer=vocabulary,
        vocab_size=100,
        hard_vocab_limit=False,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    (folder / "sentencepiece.bpe.model").write_bytes(vocabulary.getvalue())
    config = BertConfig(
        vocab_size=102,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=64,
        initializer_range=0.3,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        BertModel(config).save_pretrained(folder)
    return folder
