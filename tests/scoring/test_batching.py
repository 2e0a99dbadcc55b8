import pytest
from hypothesis import given
from hypothesis import strategies as st

from modaudit import InputError, Moderator, Verdict
from modaudit.scoring.engines import fill_batches
from modaudit.scoring.runner import Runner
from modaudit.scoring.worker import Limits, Rejected, TryAgain


def test_like_lengths_go_together_and_the_longest_first():
    assert fill_batches([2, 50, 3, 5, 2, 4], tokens=10, rows=8) == [[1], [3, 5], [2, 0, 4]]


@given(st.lists(st.integers(0, 60)), st.integers(1, 100), st.integers(1, 8))
def test_every_text_is_in_one_batch_within_the_budget(lengths, tokens, rows):
    batches = fill_batches(lengths, tokens=tokens, rows=rows)
    assert sorted(position for batch in batches for position in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or (len(batch) <= rows and len(batch) * max(lengths[i] for i in batch) <= tokens)


def test_a_worker_that_drops_a_text_is_an_error():
    class Short(Moderator):
        def __call__(self, texts):
            return [Verdict(label="SAFE")]

    with pytest.raises(InputError, match="1 results for 2 texts"):
        Runner(use_cache=False).run("it", Short(), ["a", "b"])


def test_a_batch_ends_before_it_wastes_too_much_on_padding():
    assert fill_batches([20, 19, 5, 5], tokens=100, rows=9) == [[0, 1, 2, 3]]
    assert fill_batches([20, 19, 5, 5], tokens=100, rows=9, padding=0.1) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("host", [None, "scripted"])
def test_local_and_remote_workers_are_retried_and_split_alike(host):
    class Fussy(Moderator):
        batch_rows, limits, is_busy = 8, Limits(backoff=0, concurrency=1), True

        def __call__(self, texts):
            if self.is_busy:
                self.is_busy = False
                raise TryAgain("busy")
            if len(texts) > 4:
                raise MemoryError
            if "6" in texts:
                raise Rejected("too odd")
            return [Verdict(label="SAFE", raw=text) for text in texts]

    worker, calls, runner = Fussy(), [], Runner(use_cache=False)
    worker.host = host
    assert [v.raw for v in runner.run("it", worker, list("012345670"), calls)] == [*"012345", "too odd", "7", "0"]
    made = [(call.texts, call.answered) for call in calls]
    assert made == [(8, False), (4, True), (4, False), (1, True), (1, True), (1, False), (1, True)]
    assert not runner.unfinished
