"""Run a sample from samples/ in a tree that has the example repository's harness."""

import functools
import tempfile
from pathlib import Path

from dashboard import example
from runner import MODES, JobSpec, execute
from tests.support.reused_paddle import events_of

SAMPLES = Path(__file__).parent / "samples"
FILE = "test/legacy_test/test_sample.py"
# What each test of samples/compiled.py enables on a CINN build, by a run and by history alike.
CINN_TESTS = ["by_strategy", "by_name", "by_flag", "counts_kernels", "with_and_without"]
ENABLED_IN_COMPILED = dict.fromkeys([*CINN_TESTS, "fails_before_it_asks"], ["cinn"])
ENABLED_IN_COMPILED |= dict.fromkeys(["bare", "decorated_layer"], ["pir", "cinn"])
ENABLED_IN_COMPILED |= dict.fromkeys(["declines", "option_off", "static", "never_called"], ["pir"])
ENABLED_IN_COMPILED |= {"turns_prim_on": ["pir", "prim"]}


class Results(dict):
    """By "case mode" or "case mode variant"."""

    def __init__(self, events):
        self.collection, *results = [event for event in events if event.kind != "doubt"]
        keys = [f"{result.case} {result.mode} {result.variant}".strip() for result in results]
        assert len(set(keys)) == len(keys)
        super().__init__(zip(keys, results, strict=True))

    def verdict(self, key):
        return self[key].proof or self[key].outcome


@functools.cache
def example_files():
    with tempfile.TemporaryDirectory() as folder:
        example.build(tree := Path(folder))
        files = (path for path in tree.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {str(path.relative_to(tree)): path.read_text() for path in files}


def make_tree(folder, source, file=FILE, others=None):
    tree = folder / "tree"
    for path, text in {**example_files(), file: source, **(others or {})}.items():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        (tree / path).write_text(text)
    return tree


def sample(name):
    return (SAMPLES / f"{name}.py").read_text()


def run(folder, paddle, source, modes, file=FILE, others=None, by=events_of, **options):
    tree = make_tree(folder, source, file, others)
    job = JobSpec(
        file=file,
        modes=[MODES[mode] if isinstance(mode, str) else mode for mode in modes],
        **{"follow_ups": False} | options,
    )
    return Results(list(by(job, tree, paddle)))


# In a new interpreter and in `folder` itself, for a test of what is settled as Paddle starts.
run_afresh = functools.partial(run, by=execute)
