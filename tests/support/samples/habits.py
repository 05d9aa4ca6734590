"""Each habit leaves something behind that would change what `look` finds, or the habit itself."""

import multiprocessing
import os
import socket
import subprocess
import sys
import unittest  # noqa: F401 (for the files that import all of this)
from pathlib import Path

import numpy as np
import paddle

PLACES = [Path("left"), Path.home() / "left", Path(os.environ["TMPDIR"], "left")]


def look():
    assert not any(place.exists() for place in PLACES) and os.get_blocking(1)
    socket.create_server(("127.0.0.1", 47113)).close()
    print("stdout is open")
    x = (paddle.rand([64]) + np.random.rand()).numpy()
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program()):
        out = paddle.exp(paddle.static.data("x", [64], x.dtype.name))
        (found,) = paddle.static.Executor().run(feed={"x": x}, fetch_list=[out])
    np.testing.assert_allclose(found, np.exp(x.astype("float64")), rtol=1e-5)


def after_a_look(habit):
    return lambda self: (look(), habit())[1]


def habit_widens_the_dtype():
    paddle.set_default_dtype("float64")


def habit_names_a_generator():
    paddle.framework.random.set_random_seed_generator("named", 1)


def habit_chooses_a_start_method():
    multiprocessing.set_start_method("spawn")


def habit_writes_files():
    for place in PLACES:
        place.touch()


def habit_closes_stdout():
    os.set_blocking(1, False)
    sys.stdout.close()


def habit_leaves_a_server():
    with socket.create_server(("127.0.0.1", 47113)) as port:
        subprocess.Popen(["sleep", "99"], pass_fds=[port.fileno()], start_new_session=True)


def habit_fails():
    np.testing.assert_allclose(np.random.rand(), 2)
