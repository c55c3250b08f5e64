import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from courtfuse.errors import CourtfuseError
from courtfuse.site.mot import MOST_BOXES_PER_FRAME, mot_rows, read_mot
from courtfuse.site.table import LARGEST_BYTES

CLEAN = "1,-1,10.5,20,30,60.25,0.9\n3,-1,11.5,21,30,60,0.8\n3,-1,400,21,30,60,0.7\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("mot") / "boxes.txt"

    def read(text, fps=10, offset_s=0.0):
        path.write_bytes(text.encode())
        return read_mot(path, fps, offset_s)

    return read


def test_frames_count_from_one_and_empty_ones_are_kept(read):
    frames = read(CLEAN, 10, 2.0)
    assert (frames.t_us.tolist(), frames.counts.tolist()) == ([2_000_000, 2_100_000, 2_200_000], [1, 0, 2])
    assert frames.rows.edges[0].tolist() == [10.5, 20, 40.5, 80.25]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace("-", "\N{MINUS SIGN}").replace("\n", " # checked\n"),
        "Camera north\n\nframe,id,left,top,width,height,score\n" + CLEAN + ",,,\n",
        "id,frame,x,y,w,h,conf\n-1,1,10.5,20,30,60.25,0.9\n-1,3,11.5,21,30,60,0.8\n-1,3,400,21,30,60,0.7\n",
        "".join(reversed(CLEAN.splitlines(keepends=True))),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, text):
    found, clean = read(text), read(CLEAN)
    assert found.counts.tolist() == clean.counts.tolist()
    assert np.array_equal(found.rows.edges, clean.rows.edges)
    assert np.array_equal(found.rows.score, clean.rows.score)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0,-1,1,2,3,4\n", "whole numbers from 1"),
        ("864001,-1,1,2,3,4\n", "24 hours"),
        ("1,-1,1,2,3,4\n" * (MOST_BOXES_PER_FRAME + 1), "the limit is 300"),
        (CLEAN + "4,-1,1,2\n", "line 4"),
        (CLEAN + "4,-1,one,2,3,4\n", "'one' is not a number"),
        ("1\0,\0", "UTF-8"),
        (CLEAN + "#DIV/0!,-1,1,2,3,4\n", "line 4"),
        ("frame,id,x1,y1,x2,y2,score\n" + CLEAN, "by their corners"),
    ],
    ids=range(8),
)
def test_a_fault_or_a_limit_is_named(read, text, words):
    with pytest.raises(CourtfuseError, match=words):
        read(text)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(LARGEST_BYTES + 1)
    with pytest.raises(CourtfuseError, match="1 GB"):
        read_mot(tmp_path / "huge.txt", 30)


@given(st.lists(st.tuples(st.integers(1, 9), *[st.integers(1, 900)] * 4), min_size=1, max_size=12))
def test_rows_survive_writing_in_any_order(read, rows):
    first = read("".join(f"{frame},-1,{x},{y},{w},{h},0.5\n" for frame, x, y, w, h in rows))
    again = read("".join(reversed([mot_rows(number, boxes) for number, (_, boxes) in enumerate(first, 1)])))
    assert len(first.rows) == len(rows)
    assert first.counts.tolist() == again.counts.tolist()
    assert np.array_equal(first.rows.edges, again.rows.edges)


@given(st.text('019.,;-e \t\n"#na', max_size=40), st.booleans())
def test_any_text_is_read_or_refused_in_words(read, text, after_clean):
    with contextlib.suppress(CourtfuseError):
        frames = read(CLEAN * after_clean + text)
        assert frames.counts.sum() == len(frames.rows)
