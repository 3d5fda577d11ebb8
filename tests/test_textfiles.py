"""Files of one segment per line."""

import bz2
import gzip
import io
import lzma
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepbleu.textfiles import SegmentFile, aligned_chunks, open_aligned, read_aligned, read_segments

COMPRESSORS = {"gz": gzip, "xz": lzma, "bz2": bz2}


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(content, name="a.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return saved


@pytest.mark.parametrize("inner", "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029")
def test_only_lf_ends_a_line(save, inner):
    assert list(read_segments(save(f"north{inner}south\neast\n"))) == [f"north{inner}south", "east"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text("a é\t\u2028😀"), max_size=5),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_segments_come_back_however_the_file_was_saved(tmp_path_factory, segments, mark, end, closed):
    path = tmp_path_factory.getbasetemp() / "segments.txt"
    path.write_bytes((mark + end.join([*segments, "last"]) + end * closed).encode())
    assert list(read_segments(path)) == [*segments, "last"]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_whole_and_damaged(save, suffix):
    packed = COMPRESSORS[suffix].compress("\ufeffné\r\nb\n".encode())
    assert list(read_segments(save(packed, f"a.{suffix.upper()}"))) == ["né", "b"]
    for damaged in packed[:-5], b"just some plain text\n":
        with pytest.raises(ValueError, match=f"b.{suffix} is damaged"):
            list(read_segments(save(damaged, f"b.{suffix}")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "a.txt is empty"),
        ("\ufeff", "a.txt is empty"),
        ("a\ncafé\n".encode("latin-1"), r"a.txt, line 2 is not UTF-8 text \(byte 0xe9\)"),
        ("a\n".encode("utf-16"), "a.txt, line 1 is not UTF-8"),
        ("a\n".encode("utf-16-le"), "a.txt, line 1 is not UTF-8 text .*UTF-16"),
        ("a\n" + "b" * 50_001, "a.txt, line 2 has 50,001 characters"),
        ("a\n" + "b" * 300_000, "a.txt, line 2 is too long"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_its_line(save, content, message):
    with pytest.raises(ValueError, match=message):
        SegmentFile(save(content))


def test_the_longest_segment_is_read_whole(save):
    assert list(read_segments(save("\ufeff" + "😀" * 50_000 + "\r\n"))) == ["😀" * 50_000]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("a\n", "b.txt has 1 line but a.txt has 2: the files must match"),
        ("a\n\nb\n\n", "a.txt has 2 lines but b.txt has 4: the files must match"),
        ("a\rb\r", "b.txt has CR line ends"),
    ],
)
def test_unequal_lengths_are_explained(save, second, message):
    with pytest.raises(ValueError, match=message):
        read_aligned([save("a\nb\n"), save(second, "b.txt")])


@pytest.mark.parametrize("surplus", ["\n", "\r\n\r\n", " \t"])
def test_blank_lines_past_the_end_of_another_file_are_ignored_with_a_warning(save, monkeypatch, surplus):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"c\n\n{surplus}".encode())))
    with pytest.warns(UserWarning, match="blank lines after line 2, where b.txt ends") as caught:
        texts = read_aligned([save(f"a\nb\n{surplus}"), save("b\nc\n", "b.txt"), "-"])
    # The empty second segment on stdin has partners, and stays.
    assert texts == [["a", "b"], ["b", "c"], ["c", ""]] and len(caught) == 2


def test_stdin_can_be_read_again_but_given_only_once(save, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("é\r1\n\n3".encode()), "ascii"))
    with open_aligned([save("a\nb\nc"), "-"]) as files:
        assert list(files[1]) == ["é\r1", "", "3"]
        assert list(aligned_chunks(files, 2)) == [[["a", "b"], ["é\r1", ""]], [["c"], ["3"]]]
    with pytest.raises(ValueError, match="stdin is given twice"):
        read_aligned(["-", "-"])


def test_a_file_that_shrinks_after_its_check_is_noticed(save):
    file = SegmentFile(save("a\nb\n"))
    save("a\n")
    with pytest.raises(ValueError, match="a.txt changed while it was being read"):
        list(file)
