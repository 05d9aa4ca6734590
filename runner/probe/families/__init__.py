"""The kinds of test. Each knows which modes a test enables, and how to run it in just one."""

from __future__ import annotations

from .base import Family
from .dy2st import Dy2St
from .op_test import OpTest
from .pir_api import PirApi
from .plain import Plain
from .translator import Translator

# The first family that claims a test has it.
FAMILIES: tuple[type[Family], ...] = (Dy2St, OpTest, PirApi, Translator, Plain)
