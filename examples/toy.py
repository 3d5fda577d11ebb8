"""The sample texts, and stand-ins for your own model and tokenizer, so that the examples need no download."""

from pathlib import Path

import torch

SOURCES, REFS, HYPS, HYPS2 = (
    Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
    for name in ("src", "ref", "hyp", "hyp2")
)
WORDS = ["<pad>", "</s>", "<unk>", *sorted({word for text in SOURCES + REFS for word in text.split()})]


class WordForWord(torch.nn.Module):
    """Learns the references by heart: one choice of word for each place in each line."""

    def __init__(self):
        super().__init__()
        rows = [torch.tensor([WORDS.index(word) for word in ref.split()]) for ref in REFS]
        self.register_buffer("labels", torch.nn.utils.rnn.pad_sequence(rows, batch_first=True))
        noise = torch.randn(*self.labels.shape, len(WORDS), generator=torch.Generator().manual_seed(0))
        self.logits = torch.nn.Parameter(noise)

    def loss(self, lines=slice(None)):
        return torch.nn.functional.cross_entropy(self.logits[lines].mT, self.labels[lines])

    def translate(self, lines=slice(None)):
        return [" ".join(WORDS[i] for i in row if i) for row in self.logits[lines].argmax(-1).tolist()]


def word_tokenizer():
    """A transformers tokenizer with one token for each word of the samples."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(
        tokenizer_object=words,
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
        model_input_names=["input_ids", "attention_mask"],
    )
