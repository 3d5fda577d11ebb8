"""Model cards for the papers' models."""

import json

from deepbleu.models.base import Model

PAPERS = {
    "lstm": "Narcomey, Narcomey and Ahmad, *DeepBLEU* (Stanford CS224n report)",
    "pairwise": "Guzmán, Joty, Màrquez and Nakov, *Pairwise Neural Machine Translation Evaluation* (2015)",
}
# Where each source of vectors, and METEOR's synonyms, come from.
BASES = {
    "table": "The bundled embedding table, frozen. It is compressed from "
    "`sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2` (Apache-2.0).",
    "file": "The word vectors of a GloVe or word2vec file, copied into this folder. Their terms apply.",
    "spacy": "The word vectors of spaCy's `en_core_web_md` (MIT), which must be installed.",
    "syntax": "The token states of spaCy's `en_core_web_md` (MIT), which must be installed.",
    "meteor": "NLTK's METEOR with Princeton's WordNet, which must be installed.",
}
LIMITS = {
    "lstm": "It knows only the words of its training data, and can agree with people less than BLEU does.",
    "pairwise": "It learned to compare two translations of one sentence. A score of 50 means as good as the "
    "average translation in training, and scores of different sentences compare poorly.",
}


def model_card(name: str, model: Model, data: str, command: str = "") -> str:
    """`data` describes the training data and its terms. `command` trains the model again."""
    parts = [*model.config.get("lexical", ()), *dict(model.config.get("vectors", ()))]
    bases = [BASES[part] for part in parts if part in BASES]
    sections = [
        f"# {name}",
        f"A machine translation metric for the `deepbleu` library, after {PAPERS[model.kind]}.",
        "## Base model",
        "\n".join(bases) or "None: every weight is trained from a random start.",
        "## Data",
        f"{data} The terms of the data apply to this model.",
        "## Recipe",
        command and f"```sh\n{command}\n```",
        "\n".join(f"- {field}: `{json.dumps(value)}`" for field, value in model.config.items()),
        "## Limits",
        "It is meant for reproduction and teaching, in the language and on the kind of text that it was "
        f"trained on. {LIMITS[model.kind]} The library's `docs/papers.md` has the measurements.",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
