"""Model cards: the README of a checkpoint, in the form that the Hugging Face hub shows."""

import re
from collections.abc import Sequence
from pathlib import Path

from deepbleu.training.checks import Agreement
from deepbleu.training.recipe import Network, Recipe

_USE = """\
A learned metric for machine translation, from 0 to 100. References come first:

```python
from deepbleu import DeepBLEU

DeepBLEU("this folder, or its repo id").score(refs, hyps)
```"""

_LIMITS = """\
## Limits

- Scores compare only under one signature, and are safest within one language pair and test set.
- It sees one segment at a time, so it misses errors that only the document reveals.
- It trusts the reference: a poor or very free one lowers its agreement with people.
- It is weaker in languages that the judgments, or the base model's own training, do not cover.
- Like any learned metric it can be gamed by a system that is optimised against it."""


def recipe_card(recipe: Recipe, network: Network, agreement: Agreement) -> str:
    layers = f"its first {network.layers} layers, fine-tuned" if network.layers else "none of its layers"
    usage = f"\nThe commonest pieces also keep their mean states in the encoder of `{network.usage_from}`."
    return f"""\
{_front_matter(network.base)}

# DeepBLEU `{recipe.name}`

{_USE}

## Base model

`{network.base}` ({network.terms}), revision `{network.revision or "main"}`: its embedding table, frozen and
compressed, and {layers}.{usage * bool(network.usage_from)}

## Data

{_data_section(recipe, agreement)}

{_LIMITS}

## Recipe

```toml
{recipe.text.strip()}
```
"""


def estimator_card(recipe: Recipe, start_card: str, agreement: Agreement) -> str:
    """The starting model's card, which still holds for scores with a reference, and what was added."""
    section = f"""\
## Without a reference

Afterwards the head that judges by the source was trained further, alone, by the recipe `{recipe.name}`."""
    return _extended(start_card, section, recipe, agreement)


def continuation_card(recipe: Recipe, start_card: str, agreement: Agreement) -> str:
    section = (
        f"## Further training\n\nAfterwards the model was trained further, by the recipe `{recipe.name}`."
    )
    return _extended(start_card, section, recipe, agreement)


def average_card(names: Sequence[str], cards: Sequence[str]) -> str:
    """Each section of the models' cards, once, so that none of their data and terms is lost."""
    # A card's first part is its front matter and title, which the first model gives.
    parts = [re.split(r"\n(?=## )", card) for card in cards]
    sections = dict.fromkeys(section.strip() for _, *rest in parts for section in rest)
    models = ", ".join(f"`{Path(name).name}`" for name in names)
    mean = f"## Averaging\n\nThese weights are the mean of those of {models}. The figures above are theirs."
    return "\n\n".join([parts[0][0].strip(), *sections, mean]).lstrip() + "\n"


def adapted_card(start: str, signature: str, row_count: int, agreement: Agreement) -> str:
    return f"""\
{_front_matter(None)}

# DeepBLEU, adapted

{_USE}

## Base model and data

`deepbleu train --from` adapted the model `{start}` (`{signature}`) to {row_count:,} judgments.
That model's card gives its own base, data and terms. Before you publish this one, state here who made
your judgments, and their terms.

On the dev rows, by which the weights were chosen: {str(agreement) or "not measured"}.

{_LIMITS}
"""


def _extended(start_card: str, section: str, recipe: Recipe, agreement: Agreement) -> str:
    return f"""\
{start_card.strip()}

{section}

{_data_section(recipe, agreement)}

```toml
{recipe.text.strip()}
```
""".lstrip()


def _data_section(recipe: Recipe, agreement: Agreement) -> str:
    data = "\n".join(
        f"| `{data.file}` | {data.passes:g} | {data.labelled_by or 'people'} | {data.terms} |"
        for data in recipe.data
    )
    teachers = ", ".join(sorted({name for data in recipe.data for name in data.teachers}))
    taught = f" Some targets are in part model-labelled, by the scores of {teachers}." * bool(teachers)
    if any(data.labelled_by for data in recipe.data):
        taught += (
            "\nWhere the table names a model, the targets are model-labelled, for the file's translations and"
            " for new pairs made of them.\nThat model's base, data and terms are in its own recipe."
        )
    return f"""\
| file | passes | targets by | the file's labellers and terms |
|---|---|---|---|
{data}

Seeded rules add spoilt and harmlessly changed copies of these texts.{taught}
On the dev rows, by which the weights were chosen: {str(agreement) or "not measured"}."""


def _front_matter(base: str | None) -> str:
    lines = ["library_name: deepbleu", "tags: [translation, evaluation]", f"base_model: {base}" * bool(base)]
    return "\n".join(["---", *filter(None, lines), "---"])
