import functools

import numpy as np
from ir_guards import flag


def compare_legacy_with_pt(body):
    @functools.wraps(body)
    def both(self):
        legacy = body(self)
        with flag("FLAGS_enable_pir_in_executor", True):
            np.testing.assert_equal(body(self), legacy)

    return both
