import zipfile
from contextlib import nullcontext

import pytest

from runner import Platform
from runner.worker import wheels
from runner.worker.interpreter import Interpreter
from runner.worker.protocol import Card, Wheel
from runner.worker.slots import Slot
from tests.support.world import probed


def on_gpu(cuda, commit="abc"):
    environment = probed()
    name = f"A100, CUDA {cuda}, CINN"
    environment.platform = Platform(name=name, device="gpu", cuda=cuda, cinn=True)
    environment.build.commit = commit
    return environment


@pytest.fixture
def use(tmp_path, monkeypatch):
    """Uses a wheel on a worker with Python 3.11, CUDA 12.6 and a card of capability 8.6."""
    cache, file = wheels.WheelCache(tmp_path / "cache"), tmp_path / "a.whl"
    slot = Slot(0, Card(index=0, name="A10", memory_mb=1, capability=(8, 6)))

    def use(python="cp311", archs="[70, 80]", cuda="12.6", says="abc", wanted="abc"):
        if not file.exists():
            with zipfile.ZipFile(file, "w") as wheel:
                wheel.writestr("paddle/__init__.py", "")
                wheel.writestr("paddle/version/__init__.py", f"compiled_cuda_archs  = {archs}\n")
                tag = f"Wheel-Version: 1.0\nTag: {python}-{python}-linux_x86_64\n"
                wheel.writestr("paddlepaddle_gpu-0.0.0.dist-info/WHEEL", tag)
        monkeypatch.setattr(wheels, "probe_again", lambda *args: on_gpu(cuda, says))
        host = Interpreter(on_gpu("12.6"), [])
        with cache.over(host, Wheel(source=str(file), commit=wanted), slot) as (built, _):
            return built.environment.build.commit

    return use


@pytest.mark.parametrize(
    "wheel, refusal",
    [
        ({}, ""),
        ({"archs": "[]"}, ""),
        ({"cuda": "12.3"}, ""),
        ({"python": "cp310"}, "for Python 3.10, and the worker's --python is 3.11"),
        ({"archs": "[70]"}, "capability 7.0, and the worker's A10 has 8.6"),
        ({"archs": "[89,120]"}, "capability 8.9, 12.0,"),
        ({"cuda": "11.8"}, "runs on A100, CUDA 11.8, CINN, not A100, CUDA 12.6, CINN"),
    ],
)
def test_a_wheel_that_does_not_fit_is_refused_with_the_cause(use, wheel, refusal):
    with pytest.raises(wheels.BadWheel, match=refusal) if refusal else nullcontext():
        assert use(**wheel) == "abc"


def test_a_wheel_of_another_commit_is_not_fetched_again_under_that_commit(use, monkeypatch):
    with pytest.raises(wheels.BadWheel, match="was built from def instead"):
        use(says="def")
    monkeypatch.setattr(wheels, "download", pytest.fail)
    assert use(says="def", wanted="def") == "def"
