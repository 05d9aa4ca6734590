"""Start the probe by path, so that none of pirboard's own packages reach Paddle's interpreter."""

import importlib
import importlib.util
import json
import os
import sys

PACKAGE = "pirboard_probe"


def main() -> None:
    folder = sys.path.pop(0)
    spec = importlib.util.spec_from_file_location(PACKAGE, os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    config = json.loads(sys.argv.pop())

    # A namespace can only be entered while there is one thread, so before numpy and Paddle.
    confine = importlib.import_module(f"{PACKAGE}.confine")
    network_off = config["sandboxed"] or confine.turn_network_off()
    confine.die_with_parent()
    confine.adopt_orphans()
    vars(confine)["has_own_ipc"] = config["sandboxed"]
    importlib.import_module(f"{PACKAGE}.channel").connect(config["events"])
    importlib.import_module(f"{PACKAGE}.script").set_early(config["script_variables"])
    importlib.import_module(f"{PACKAGE}.server").serve(config, network_off)


if __name__ == "__main__":
    main()
