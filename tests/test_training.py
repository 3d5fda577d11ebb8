import os
import re
import subprocess
import sys
from dataclasses import replace
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import BertModel

from deepbleu import DeepBLEU
from deepbleu.cli.main import main
from deepbleu.judgments import Judgment, read_judgments
from deepbleu.models.locate import BUNDLED_FOLDER
from deepbleu.training.adapt import adapt
from deepbleu.training.batches import plan
from deepbleu.training.data import Candidate, Group, dev_rows, training_rows, with_stand_ins, with_targets
from deepbleu.training.pretrained import from_pretrained
from deepbleu.training.recipe import RECIPE_FOLDER, Data, Network, Schedule, load_recipe
from deepbleu.training.synthetic import RULES, Material

ONE_THREAD = {"OMP_NUM_THREADS": "1"}
REF = "The driver cleaned a small boat on Monday."
LIKED, LOATHED = REF[:-1] + ", indeed, you see.", REF[:-1] + " really."


@pytest.fixture(scope="module")
def recipe(tmp_path_factory, tiny_base):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(f"""
[network]
base = '{tiny_base}'
layers = 2
key_width = 8
value_width = 8
head_width = 8
estimates = true

[schedule]
batch_tokens = 300
head_rate = 1e-2
frozen_layers = 1
checks = 6
patience = 0

[[data]]
file = "ratings.csv"
passes = 4
dev_one_in = 7
""")
    return path


@pytest.fixture(scope="module")
def train(recipe, house_style):
    return lambda output: ["train", "--recipe", str(recipe), str(house_style.parent), "-o", str(output)]


def has_learned(folder):
    scorer = DeepBLEU(folder)
    return scorer.score(REF, LIKED) > scorer.score(REF, LOATHED) + 10


def torchrun(*arguments):
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    return subprocess.run(
        [sys.executable, *launcher, *arguments], capture_output=True, text=True, timeout=600
    )


def test_the_encoder_equals_berts(tiny_base):
    encoder = from_pretrained(Network(str(tiny_base), layers=2)).encoder
    bert = BertModel.from_pretrained(tiny_base).eval()
    texts = [
        torch.randn(length, 16, generator=torch.Generator().manual_seed(i))
        for i, length in enumerate([3, 3, 9])
    ]
    expected = torch.cat([bert(inputs_embeds=text[None]).last_hidden_state[0] for text in texts])
    torch.testing.assert_close(encoder(torch.cat(texts), [3, 3, 9]), expected, atol=1e-4, rtol=0)


def test_the_compressed_table_is_near_the_base_models(tiny_base):
    table = from_pretrained(Network(str(tiny_base), layers=0)).table
    original = BertModel.from_pretrained(tiny_base).embeddings.word_embeddings.weight
    ids = torch.arange(3, table.tokenizer.vocab_size())
    assert torch.cosine_similarity(table(ids), original[ids + 1]).min() > 0.98


def test_a_recipe_learns_and_a_killed_run_ends_with_the_same_weights(train, tmp_path):
    def start(output):
        command = [sys.executable, "-m", "deepbleu", *train(output)]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD)

    unbroken, killed = tmp_path / "unbroken", tmp_path / "killed"
    with start(unbroken) as whole, start(killed) as process:
        process.stderr.readline(), process.stderr.readline()
        process.kill()
        whole.communicate()
    assert has_learned(unbroken)
    with start(killed) as process:
        assert re.match("resuming at step [1-9]", process.communicate()[1])
    assert (killed / "model.safetensors").read_bytes() == (unbroken / "model.safetensors").read_bytes()
    assert not list(tmp_path.glob("*.resume.*"))
    assert "ratings.csv" in (killed / "README.md").read_text()


def test_torchrun_shares_the_batches_between_two_processes(train, tmp_path, capsys):
    done = torchrun("-m", "deepbleu", *train(tmp_path / "two"))
    assert done.returncode == 0, done.stderr
    assert has_learned(tmp_path / "two") and "deprecated" not in done.stderr
    assert main(train(tmp_path / "one")) == 0
    two, one = (
        int(re.search(r"step \d+ of (\d+)", log)[1]) for log in (done.stderr, capsys.readouterr().err)
    )
    assert two == (one + 1) // 2


def test_training_stops_when_the_dev_rows_stop_improving_and_keeps_the_last_of_a_tie(
    recipe, house_style, tmp_path, capsys
):
    impatient = tmp_path / "impatient.toml"
    # With no learning at all, no check can beat the first.
    still = "head_rate = 0\nencoder_rate = 0"
    impatient.write_text(
        recipe.read_text().replace("patience = 0", "patience = 2").replace("head_rate = 1e-2", still)
    )
    assert (
        main(["train", "--recipe", str(impatient), str(house_style.parent), "-o", str(tmp_path / "m")]) == 0
    )
    *checks, last = capsys.readouterr().err.splitlines()
    assert [line.endswith("(kept)") for line in checks] == [True] * 3
    assert last == "stopped early: no gain on the dev rows in 2 checks"


@pytest.mark.parametrize("start", ["default", "fast"])
def test_adapting_learns_the_judges_taste_and_overwrites_nothing(start, house_style, tmp_path, capsys):
    command = ["train", "--from", start, str(house_style), "-o", str(tmp_path / "mine")]
    assert not has_learned(start)
    assert main(command) == 0
    before, after = map(float, re.findall(r"pairwise accuracy ([\d.]+)", capsys.readouterr().out))
    assert after > max(before, 0.9)
    weights = (tmp_path / "mine" / "model.safetensors").read_bytes()
    assert main(command) == 1
    assert "exists already" in capsys.readouterr().err
    assert (tmp_path / "mine" / "model.safetensors").read_bytes() == weights


@pytest.mark.parametrize("with_spans", [0, 7])
def test_adapting_to_ratings_with_few_spans_does_not_mark_every_word(with_spans, house_style, tmp_path):
    rows = read_judgments(house_style)
    rows[:with_spans] = [replace(row, spans=[(0, 3, "minor")]) for row in rows[:with_spans]]
    adapt("fast", rows, tmp_path / "m", passes=20)
    hyp = "The driver washed a little boat on Monday."
    assert len(DeepBLEU(tmp_path / "m").explain(REF, hyp).wrong) < len(hyp.split()) / 2


@pytest.mark.parametrize(
    ("rows", "cause"), [("a b,a c,1\nd e,d f,2\n", "too few"), ("a b,a c,1\nd e,d f,1\n", "same score")]
)
def test_adapting_refuses_judgments_that_teach_nothing(rows, cause, tmp_path, capsys):
    (tmp_path / "few.csv").write_text("ref,hyp,score\n" + rows)
    assert main(["train", "--from", "fast", str(tmp_path / "few.csv"), "-o", str(tmp_path / "m")]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "m").exists()


def test_a_run_does_not_resume_one_that_started_from_another_model(house_style, tmp_path):
    def interrupt(line):
        raise KeyboardInterrupt

    rows = read_judgments(house_style)
    DeepBLEU("fast").save(tmp_path / "same-sizes")
    with pytest.raises(KeyboardInterrupt):
        adapt("fast", rows, tmp_path / "m", report=interrupt)
    with pytest.raises(FileExistsError, match="unfinished run"):
        adapt(str(tmp_path / "same-sizes"), rows, tmp_path / "m")


def test_processes_share_out_work_and_each_gets_all_of_it_in_order(tmp_path):
    (tmp_path / "share.py").write_text("""
import torch

from deepbleu.training.team import joined_team

with joined_team("cpu") as team:
    done = team.shared_out(lambda letters: [(letter, team.rank) for letter in letters], "abcde")
    assert team.summed(torch.tensor([1, 10 * team.rank])).tolist() == [2, 10]
assert done == [("a", 0), ("b", 1), ("c", 0), ("d", 1), ("e", 0)], done
""")
    done = torchrun(tmp_path / "share.py")
    assert done.returncode == 0, done.stderr


def test_thinning_keeps_whole_sources_and_never_a_dev_row():
    rows = [Judgment("a", hyp, 0, src=f"source {n}") for n in range(600) for hyp in "bc"]
    kept = training_rows(rows, Data("", sources_one_in=3, dev_one_in=7), left_out=[])
    assert len(kept) == 2 * len({row.src for row in kept}) == pytest.approx(1200 / 3 * 6 / 7, rel=0.1)
    assert not dev_rows(kept)


@given(st.lists(st.floats(-3, 2), min_size=1, max_size=8), st.booleans(), st.integers(0, 99))
def test_only_a_well_rated_translation_stands_in_and_it_is_not_judged_against_itself(targets, ranked, seed):
    candidates = [Candidate(f"translation {n}", target) for n, target in enumerate(targets)]
    changed = with_stand_ins([Group(REF, "", "", ranked, candidates)], Random(seed))
    assert len(changed) == (not ranked and len(targets) > 3 and max(targets) > 0.3)
    for group in changed:
        (stand_in,) = (candidate for candidate in candidates if candidate not in group.candidates)
        assert group.ref == stand_in.text
        assert stand_in.target > 0.3 and stand_in.target >= sorted(targets)[-3]


def test_stand_ins_add_passes_on_a_scale_of_their_own():
    candidates = [Candidate(text, target) for text, target in zip("abcd", (1, 0, 0, -1), strict=True)]
    groups = [Group(REF, "", "", False, candidates)]
    batches = plan([(Data("", passes=1, stand_ins=2), groups)], Schedule())
    drawn = sorted((draw.scale, draw.group.ref) for batch in batches for draw in batch)
    assert drawn == [(0, REF), (1, "a"), (1, "a")]


def test_another_topic_cannot_be_told_by_its_length():
    groups = [Group("a" * length, "", "", False, [Candidate("b", 0)]) for length in range(1, 1001)]
    draws = [draw for batch in plan([(Data(""), groups)], Schedule()) for draw in batch]
    gaps = [len(draw.stranger.ref) - len(draw.group.ref) for draw in draws]
    assert -100 <= min(gaps) < -90 and 90 < max(gaps) <= 100


@given(st.floats(0.01, 1000), st.floats(-1000, 1000))
def test_any_rating_scale_gives_the_same_targets(stretch, shift):
    def targets(ratings):
        return [target for _, target in with_targets([Judgment("a", "b", r) for r in ratings], Data(""))]

    assert targets([stretch * r + shift for r in (1, 2, 5)]) == pytest.approx(targets([1, 2, 5]), abs=1e-6)


@given(st.text(min_size=1).filter(str.strip), st.text(min_size=1).filter(str.strip), st.integers(0, 99))
def test_every_rule_takes_any_text_and_follows_its_seed(text, other, seed):
    group, stranger = Group(text, other, "", False, []), Group(other, "", "", False, [])
    for rule in RULES:
        first, second = (rule.apply(Material(text, group, stranger, Random(seed))) for _ in range(2))
        assert first == second


@pytest.mark.parametrize(
    ("name", "recipe_name"),
    [
        *(("default", stage) for stage in ("default", "estimator", "crowd", "experts")),
        *(("default", stage) for stage in ("student", "long-student", "finish", "both-ways")),
        *(("fast", stage) for stage in ("fast", "fast-student", "fast-finish")),
    ],
)
def test_the_shipped_weights_come_from_the_shipped_recipes(name, recipe_name):
    card = (BUNDLED_FOLDER / name / "README.md").read_text(encoding="utf-8")
    assert load_recipe(recipe_name).text.strip() in card


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPE_FOLDER.glob("*.toml")))
def test_no_bundled_recipe_learns_from_a_test_year_or_the_dev_rows(name):
    for data in load_recipe(name).data:
        assert not re.match("wmt(12|13|14|17|23)|challenge|sick|stsb", data.file)
        assert data.dev_one_in == 7 or not data.file.startswith("wmt22")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[network]\nbase = 'x'\nlayer = 2\n[[data]]\nfile = 'a'", "unknown setting 'layer'"),
        ("[network]\nbase = 'x'\nlayers = 'two'\n[[data]]\nfile = 'a'", "wrong type"),
        ("[network]\nbase = 'x'", r"no \[\[data\]\]"),
        ("[network]\nbase = 'x'\n[estimator]\nstart = 'x'\n[[data]]\nfile = 'a'", "give one of them"),
        ("[network]\nbase = 'x'\njoint = true\nlayers = 0\n[[data]]\nfile = 'a'", "needs layers above 0"),
        ("[network]\nbase = 'x'\n[[data]]\nfile = 'a'\nsplices = 1", "need labelled_by"),
        ("[network]\nbase = 'x'\n[[data]]\nfile = 'a'\nmost_labelled = 4", "needs labelled_by"),
        ("[network]\nbase = 'x'\n[[data]]\nfile = 'a'\nmock_references = 1", "need labelled_by"),
        ("[network]\nbase = 'x'\n[schedule]\nlength_cost = 1\n[[data]]\nfile = 'a'", "needs labelled_by"),
        ("[network]\nbase = 'x'\n[[data]]\nfile = 'a'\nlabelled_by = 'b'\nteachers = ['c']", "unheard"),
        ("[network", "line 1|end of document"),
    ],
)
def test_a_wrong_recipe_names_the_file_and_the_cause(text, cause, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(ValueError, match=f"bad.toml.*({cause})"):
        load_recipe(tmp_path / "bad.toml")
