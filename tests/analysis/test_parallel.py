import threading
from itertools import count, islice

import pytest

from analysis.parallel import map_in_threads


def spelled(numbers):
    return list(map(str, numbers))


@pytest.mark.parametrize("length", [0, 1, 17, 1000])
def test_results_come_in_order(length):
    assert list(map_in_threads(spelled, range(length), int)) == list(map(str, range(length)))


def test_it_reads_only_a_little_ahead_and_leaves_no_thread():
    items, threads = count(), set(threading.enumerate())
    results = map_in_threads(spelled, items, lambda _: 1 << 20)
    assert list(islice(results, 3)) == ["0", "1", "2"]
    results.close()
    assert next(items) < 20
    assert set(threading.enumerate()) <= threads


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_in_threads(lambda group: [1 / (number - 50) for number in group], range(100), int))
