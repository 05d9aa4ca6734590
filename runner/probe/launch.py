"""Start the probe by path, so that none of pirboard's own packages reach Paddle's interpreter."""

import importlib
import json
import os
import sys
import types

ROOT = "pirboard_runner"  # stands for `runner`, whose own __init__.py needs pirboard's libraries
PACKAGE = f"{ROOT}.probe"


def load_package() -> None:
    sys.modules[ROOT] = types.ModuleType(ROOT)
    sys.modules[ROOT].__path__ = [os.path.dirname(os.path.dirname(__file__))]


def main() -> None:
    del sys.path[0]  # this file's folder
    load_package()
    config = json.loads(sys.argv.pop())

    # A namespace can only be entered while there is one thread, so before numpy and Paddle.
    confine = importlib.import_module(f"{PACKAGE}.confine")
    network_off = config["sandboxed"] or confine.turn_network_off()
    confine.die_with_parent()
    confine.adopt_orphans()
    vars(confine)["has_own_ipc"] = config["sandboxed"]
    importlib.import_module(f"{PACKAGE}.channel").connect(config["events"])
    importlib.import_module(f"{PACKAGE}.script").set_early(config["script_variables"])
    if "foreground" in config:
        importlib.import_module(f"{PACKAGE}.foreground").run(config["foreground"])
    importlib.import_module(f"{PACKAGE}.channel").listen()
    importlib.import_module(f"{PACKAGE}.server").serve(config, network_off)


if __name__ == "__main__":
    main()
