"""One job: the cluster reads and scores, and this process writes the results in order."""

import json
import logging
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import ray
import ray.data
import ray.exceptions

from deepbleu.inference.ray.cluster import connected
from deepbleu.inference.ray.corpus import Corpus, find_corpus, new_output
from deepbleu.inference.ray.workers import ChunkScorer, read_chunks
from deepbleu.paths import user_path
from deepbleu.progress import progress_bar
from deepbleu.scale import BOTTOM, TOP
from deepbleu.textfiles import FilePath

# What an actor scores in one go, and so all that is done again if it dies.
CHUNK_ROWS = 2000
# Reading only cuts a file into chunks, so one reader keeps many actors busy.
_ACTORS_PER_READER = 32


class Summary(NamedTuple):
    """What a job did.

    Attributes:
        scored: The rows that got a score.
        kept: Those of them that are in the output.
        bad: The rows that could not be scored.
        mean: The mean score of all scored rows, kept or not.
        signatures: One, unless the machines differ in precision or the rows in their number of references.
    """

    scored: int
    kept: int
    bad: int
    mean: float
    signatures: list[str]


def score_corpus(
    corpus: FilePath,
    output: FilePath,
    *,
    reference_free: bool = False,
    columns: Mapping[str, str] | None = None,
    min_score: float = BOTTOM,
    overwrite: bool = False,
    address: str | None = None,
    actors: int | None = None,
    model: str | os.PathLike[str] = "default",
    device: str = "cpu",
    revision: str | None = None,
    precision: str = "auto",
    batch_size: int | None = None,
    on_bad_row: Callable[[str], object] = warnings.warn,
    show_progress: bool = False,
) -> Summary:
    """Write the corpus's rows to `output` in their order, each with its score in the column "deepbleu".

    Args:
        corpus: A Parquet or JSON Lines file, or a folder of them, at a path that every machine sees.
        output: One file of the same format. It appears only when it is whole.
        reference_free: Score against the sources.
        columns: The names of the columns "ref", "src", "hyp" and "id", where they are not the usual ones.
        min_score: Keep only the rows with at least this score.
        overwrite: Replace `output` if it exists.
        address: A cluster to join. Without one, Ray's current connection or RAY_ADDRESS is used, or else
            a local Ray runs for this job.
        actors: The size of the pool; by default one for each CPU or, with `device="cuda"`, each GPU.
        model, device, revision, precision, batch_size: Each actor's `DeepBLEU`.
        on_bad_row: Gets the place, id and cause of each row that cannot be scored. The row is left out.
        show_progress: Count the rows on stderr, if it is a terminal.
    """
    if not BOTTOM <= min_score <= TOP:
        raise ValueError(f"the least score to keep must lie in 0..100, not {min_score}")
    if actors is not None and (not isinstance(actors, int) or actors < 1):
        raise ValueError(f"actors must be a whole number above 0, not {actors!r}")
    if device not in ("cpu", "cuda"):
        raise ValueError(f"device must be cpu or cuda, not {device!r}: Ray gives each actor its GPU")
    found = find_corpus(corpus, columns or {}, reference_free)
    settings = {"device": device, "revision": revision, "precision": precision, "batch_size": batch_size}
    counts: Counter[str] = Counter()
    signatures: set[str] = set()

    with new_output(output, found, overwrite) as draft:
        settings["model"] = _checked_model(model, settings, reference_free)
        with (
            connected(address, actors),
            _plain_errors(),
            found.format.writer(draft) as write,
            progress_bar(None, "scoring", "row", shown=show_progress) as bar,
        ):
            for chunk in _scored_chunks(found, settings, min_score, actors):
                write(chunk["rows"])
                report = json.loads(chunk["report"])
                counts.update(report["counts"])
                signatures.update(report["signatures"])
                for message in report["bad"]:
                    bar.clear()
                    on_bad_row(message)
                bar.update(report["counts"]["scored"])
        if not counts["scored"]:
            raise ValueError(f"{os.fspath(corpus)} has no row that can be scored")
    mean = counts["sum"] / counts["scored"]
    return Summary(counts["scored"], counts["kept"], counts["bad"], mean, sorted(signatures))


def _checked_model(model: str | os.PathLike[str], settings: dict[str, Any], reference_free: bool) -> str:
    """Try the model here, where a mistake costs a second, and return a name that holds in any folder."""
    from deepbleu.models.locate import bundled_names
    from deepbleu.scorer import DeepBLEU

    # This machine need not have a GPU.
    scorer = DeepBLEU(model, **{name: value for name, value in settings.items() if name != "device"})
    if reference_free:
        scorer.estimate("", "")
    folder = os.path.abspath(user_path(model))
    return folder if model not in bundled_names() and os.path.isdir(folder) else os.fspath(model)


def _scored_chunks(
    corpus: Corpus, settings: dict[str, Any], min_score: float, actors: int | None
) -> Iterator[dict[str, Any]]:
    resource = "GPU" if settings["device"] == "cuda" else "CPU"
    if not (available := int(ray.cluster_resources().get(resource, 0))):
        raise ValueError(f"the Ray cluster has no {resource}")
    actors = actors or available
    paths = [{"path": str(path)} for path in corpus.files]
    dataset = ray.data.from_items(paths, override_num_blocks=len(paths))
    context = dataset.context
    context.execution_options.preserve_order = True
    # Each chunk is a block by itself. Ray's usual 128 MB would give a whole small corpus to one actor.
    context.target_max_block_size = 1
    context.raise_original_map_exception = True
    context.enable_progress_bars = context.print_on_execution_start = False
    chunks = dataset.flat_map(
        read_chunks,  # type: ignore[arg-type]  # Ray's hints leave out fn_args
        fn_args=(corpus.format, CHUNK_ROWS),
        compute=ray.data.TaskPoolStrategy(size=1 + actors // _ACTORS_PER_READER),
        num_cpus=0,  # the actors may hold them all
    )
    scored = chunks.map(
        ChunkScorer,
        fn_constructor_args=(corpus, settings, min_score),
        # A pool that may be smaller than asked, so that a busy cluster is slower but never stuck.
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=min(actors, available), max_size=actors),
        num_cpus=1,
        num_gpus=int(resource == "GPU"),
    )
    rows: Iterator[dict[str, Any]] = iter(scored.iter_rows())
    return rows


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Silences Ray Data's running commentary, and raises a worker's error without Ray's tracebacks."""
    logger = logging.getLogger("ray.data")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    except ray.exceptions.RayError as error:
        last_line = str(error).strip().rpartition("\n")[2]
        cause = error.cause if isinstance(error, ray.exceptions.RayTaskError) else last_line
        raise ChildProcessError(f"the Ray job failed: {cause}") from error
    finally:
        logger.setLevel(level)
