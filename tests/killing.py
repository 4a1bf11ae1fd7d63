"""Killing a command at each point where it changes a file for good."""

import os
import sqlite3
from itertools import count


def killed_at_each_step(prepare, work):
    """Runs `work` in a child that dies before its first rename, removal or commit, then its second, and so on.

    Both functions are given the number of the step, which is yielded after each death, and after the run that survives.
    """
    for step in count():
        prepare(step)
        if (child := os.fork()) == 0:
            _die_at(step)
            try:
                work(step)
            except BaseException:
                os._exit(2)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, 9)
        yield step
        if code == 0:
            return


def _die_at(step):
    steps = count()

    def pass_a_step(*_):
        if next(steps) == step:
            os._exit(9)

    def fatal(function):
        return lambda path, *rest, **options: (
            (os.path.lexists(path) and pass_a_step()) or function(path, *rest, **options)
        )

    def connect(*arguments, real=sqlite3.connect, **options):
        connection = real(*arguments, **options)
        connection.set_trace_callback(lambda statement: "COMMIT" in statement and pass_a_step())
        return connection

    for name in "replace", "rename", "unlink", "rmdir":
        setattr(os, name, fatal(getattr(os, name)))
    os.fsync, sqlite3.connect = lambda _: None, connect
