"""Reading ratings and rankings, from clean files, from files as people save them, and from broken ones."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepbleu.judgments import Judgment, read_judgments

RATINGS = [
    ("It is late.", 'He said "late", no?', 0.5),
    ("Grüß Gott; hallo", "你好", -12.0),
    ("Stop.", "", 100.0),
]
CSV = 'ref,hyp,score\nIt is late.,"He said ""late"", no?",0.5\nGrüß Gott; hallo,你好,-12\nStop.,,100\n'
TSV = 'ref\thyp\tscore\nIt is late.\tHe said "late", no?\t0.5\nGrüß Gott; hallo\t你好\t-12\nStop.\t\t100\n'
SEMICOLONS = (
    'ref;hyp;score\nIt is late.;"He said ""late"", no?";0,5\n"Grüß Gott; hallo";你好;-12\nStop.;;100\n'
)
JSONL = "".join(json.dumps(dict(zip(["ref", "hyp", "score"], row, strict=True))) + "\n" for row in RATINGS)


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content, name="ratings.csv", **options):
        if isinstance(content, list):
            content, name = "".join(json.dumps(row) + "\n" for row in content), "ratings.jsonl"
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_judgments(tmp_path / name, **options)

    return saved_and_read


def triples(judgments):
    return [(j.ref, j.hyp, j.score) for j in judgments]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.rstrip("\n"),
        lambda text: "\n" + text.replace("\n", "\n \n"),
        lambda text: text.replace("ref", "Reference").replace("hyp", "MT").replace("score", "Human Score"),
        lambda text: text.replace("-12", "-1.2E1"),
    ],
    ids=["clean", "bom", "crlf", "no-last-line-end", "blank-lines", "other-names", "exponent"],
)
@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", CSV), ("a.TSV", TSV), ("a.csv", SEMICOLONS), ("a", JSONL)]
)
def test_every_format_as_people_save_it(read, name, text, saved):
    assert triples(read(saved(text.replace("-12.0", "-12")), name)) == RATINGS


@pytest.mark.parametrize(
    "text",
    [
        'Ratings of "March, by system\n,,\n' + CSV + ",,\n",
        "sep=;\n" + SEMICOLONS,
        CSV.replace("\n", "\r"),
        CSV.replace("\n", ",,\n"),
        CSV.replace("ref,hyp,score", " ref , hyp,score ").replace('late.,"', 'late., "'),
        CSV.replace("Stop.", "ref,hyp,score\nStop."),
        CSV.replace("-12", "\N{MINUS SIGN}12").replace("0.5", "50%"),
        CSV.replace("score\n", "score,notes\n").replace("0.5", "0.5,odd"),
        "".join(f"{index or ''},{line}\n" for index, line in enumerate(CSV.splitlines())),
        TSV.replace("\t", "|").replace('He said "late", no?', '"He said ""late"", no?"'),
    ],
    ids=[
        "title",
        "sep-line",
        "cr",
        "empty-columns",
        "padding",
        "joined-files",
        "typeset-numbers",
        "ragged-notes",
        "index-column",
        "bars",
    ],
)
def test_tables_as_spreadsheets_save_them(read, text):
    assert triples(read(text)) == RATINGS


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("XZ", lzma), ("bz2", bz2)])
def test_compressed_files(read, suffix, module):
    assert triples(read(module.compress(TSV.encode()), f"a.tsv.{suffix}")) == RATINGS


@pytest.mark.parametrize("text", [CSV, JSONL])
def test_stdin(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert triples(read_judgments("-")) == RATINGS


texts = st.text('ab é,;|\t\n"\u2028', min_size=1, max_size=8).map(lambda text: f"<{text}>")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(texts, texts, st.floats(-1e6, 1e6)), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([("ref", "hyp", "score"), *rows])
    assert triples(read_judgments(path)) == rows


@pytest.mark.parametrize(
    "rows",
    [
        [('"Go," he said.', '"Go."', 1), ("b", "c", 2)],
        [('"We begin.', "a", 1), ("We go on.", "b", 2), ('We end."', "c", 3)],
    ],
)
def test_quotation_marks_in_a_tsv_file_without_quoting_are_text(read, rows):
    lines = ["\t".join(map(str, row)) for row in [("ref", "hyp", "score"), *rows]]
    assert triples(read("\n".join(lines), "a.tsv")) == rows


def test_every_field_of_a_rating(read):
    row = {"ref": "r", "hyp": "word", "score": 3, "src": "s", "lp": "DE-en", "system": 7, "seg": 0, "raw": 80}
    row |= {"human": True, "split": "Dev", "spans": [[0, 4, "major"]], "peers": {"chrF": 0.5, "COMET": None}}
    expected = Judgment(
        "r", "word", 3, "s", "de-en", "7", "de-en:0", False, True, "dev", [(0, 4, "major")], {"chrF": 0.5}, 1
    )
    assert read([row]) == [expected]
    header = "Source,Translation,Reference,Rating,lang_pair,System Name,Seg ID,human\n"
    assert read(header + "s,h,r,3,de-en,A,4,FALSE") == [
        Judgment("r", "h", 3, "s", "de-en", "A", "de-en:4", line=2)
    ]


def test_ratings_are_grouped_by_id_or_source_or_reference(read):
    def groups(text):
        names = [judgment.group for judgment in read(text)]
        return [names.index(name) for name in names]

    assert groups("ref,hyp,score\na,x,1\nb,y,1\na,z,1") == [0, 1, 0]
    assert groups("src,ref,hyp,score\ns,a,x,1\ns,b,y,1\nt,a,z,1") == [0, 0, 2]
    assert groups("lp,seg,ref,hyp,score\nde-en,1,a,x,1\nfr-en,1,a,y,1\nde-en,2,a,z,1") == [0, 1, 2]
    assert groups("doc,seg,ref,hyp,score\nA,1,a,x,1\nB,1,b,y,1\nB,1,b,z,1") == [0, 1, 1]


@pytest.mark.parametrize(
    "content",
    [
        [
            {"ref": "r", "hyps": ["x", "y"], "ranks": [2, 1], "systems": ["A", "B"]},
            {"ref": "r", "hyps": ["x", "y", "z"], "ranks": [1, 1, 3], "systems": ["A", "B", "C"]},
        ],
        "ref,judge,system,hyp,rank\nr,1,A,x,2\nr,1,B,y,1\nr,2,A,x,1\nr,2,B,y,1\nr,2,C,z,3",
        "ref,MT 1,MT 2,MT 3,rank1,rank2,rank3,system1,system2,system3\nr,x,y,,2,1,,A,B,\nr,x,y,z,1,1,3,A,B,C",
    ],
    ids=["lists", "a-row-each", "numbered-columns"],
)
def test_each_layout_of_rankings(read, content):
    rows = read(content)
    assert [(j.system, j.hyp, j.score) for j in rows] == list(
        zip("ABABC", "xyxyz", [-2, -1, -1, -1, -3], strict=True)
    )
    assert all(j.ranked for j in rows)
    assert rows[0].group == rows[1].group != rows[2].group == rows[3].group == rows[4].group


def test_a_challenge_row_is_a_ranking_of_two(read):
    good, bad = read([{"ref": "5 drops", "good": "five drops", "bad": "50 drops", "phenomenon": "numbers"}])
    assert (good.hyp, bad.hyp) == ("five drops", "50 drops")
    assert good.score > bad.score and good.group == bad.group and good.ranked
    assert good.phenomenon == bad.phenomenon == "numbers"
    assert read(CSV)[0].phenomenon == ""


def test_a_source_may_stand_in_for_the_reference_only_on_request(read):
    text = "src,mt,score\nHallo,Hello,1"
    assert triples(read(text, reference_free=True)) == [("", "Hello", 1)]
    with pytest.raises(ValueError, match="no column is called ref"):
        read(text)
    with pytest.raises(ValueError, match="no column is called src"):
        read(CSV, reference_free=True)


def test_another_number_settles_what_a_comma_means(read):
    assert [j.score for j in read("ref;hyp;score\na;b;1,234\na;c;0,125")] == [1.234, 0.125]


RATED = {"ref": "a", "hyp": "b", "score": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", " is empty"),
        ("ref,hyp,score\n", " has a header but no judgments"),
        ("ref,hyp,score\na,,1\nb,,2", ": every translation is empty"),
        ("a door,a room,3\n", " has no header line"),
        (
            "ref,target,score\na,b,1",
            ", line 2: no column is called hyp; the columns are 'ref', 'target', 'score'",
        ),
        (
            "ref,mt,Translation,score\na,b,c,1",
            ", line 2: the columns 'mt' and 'Translation' could both be hyp",
        ),
        ("ref,hyp,score,score\na,b,1,2", ", line 2: the columns 'score' and 'score' could both be"),
        ('Title\nref,hyp,score\n"a\nb",c,1\na,b,good', ", line 5: the score must be a number, not 'good'"),
        ("ref,hyp,score\na,b,nan", ", line 2: the score must be a number"),
        ("ref,hyp,score\na,b,1e999", ", line 2: the score must be a number"),
        ("ref,hyp,score\na,b,", ", line 2: the score is missing"),
        ("ref,hyp,score\na,b,1\n,c,2", ", line 3: ref is missing"),
        ("ref,hyp,score\na,b", ", line 2 has 2 cells but the header has 3"),
        ("ref,hyp,score\na,b,0,5", ", line 2 has 4 cells but the header has 3"),
        ('ref,hyp,score\na,b,1\n"a,b,1\nc,d,2', ", line 3: a cell's double quotes do not pair up"),
        ("ref;hyp;score\na;b;7\na;b;1,234", ", line 3: the comma in '1,234' may mark decimals or thousands"),
        (
            "ref,system,hyp,rank\nr,A,x,1\nr,A,x,2",
            ", line 3: A was ranked for this segment on line 2 already",
        ),
        ("ref,hyp1,hyp2,rank1\nr,x,y,1", ", line 2: the rank is missing"),
        (CSV.encode("utf-16"), ", line 1 is not UTF-8"),
        ("ref,hyp,score\ncafé,b,1".encode("cp1252"), ", line 2 is not UTF-8"),
        (JSONL + '{"ref": "a", "hy', ", line 4 is not JSON ("),
        ([RATED, [1, 2]], ", line 2 is not a JSON object"),
        ([RATED, {"ref": "a", "hyp": "b"}], ", line 2: no column is called score"),
        ([RATED | {"score": True}], ", line 1: the score must be a number, not True"),
        ([RATED | {"score": float("nan")}], ", line 1: the score must be a number, not nan"),
        ([RATED | {"hyp": None}], ", line 1: hyp must be a string, not None"),
        ([RATED | {"hyp": 5}], ", line 1: hyp must be a string, not int"),
        ([RATED | {"ref": ["a"]}], ", line 1: ref must be a string, not list"),
        ([RATED | {"ref": "\ud800"}], ", line 1: ref is not valid Unicode"),
        ([RATED | {"hyp": "b" * 50_001}], ", line 1: hyp has 50,001 characters"),
        ([RATED | {"human": "maybe"}], ", line 1: human must be true or false"),
        ([RATED | {"spans": [[0, 2, "minor"]]}], ", line 1: spans must be"),
        ([RATED | {"peers": {"chrF": "high"}}], ", line 1: peers must be"),
        ([{"ref": "a", "hyps": ["b", "c"], "ranks": [1]}], ", line 1: hyps, ranks and systems must be"),
    ],
    ids=lambda value: value.strip(" ,")[:30] if isinstance(value, str) and value[0] in " ," else "",
)
def test_a_fault_is_named_with_its_file_and_line(read, content, message):
    with pytest.raises(ValueError, match=r"ratings\.(csv|jsonl)") as error:
        read(content)
    assert message in str(error.value)


@pytest.mark.parametrize("heading", ["Total", "AVERAGE:", "grand total"])
def test_a_last_row_of_totals_is_no_judgment(heading, tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text(f"{CSV}{heading},,88.5\n", encoding="utf-8")
    with pytest.raises(ValueError, match="line 5.*row of totals"):
        read_judgments(path)
    path.write_text(f"{CSV}{heading},Gesamt,88.5\n", encoding="utf-8")
    assert read_judgments(path)[-1].score == 88.5
