"""`sortes list`: the built-in agents and problems."""

import dataclasses
import inspect
import json
import textwrap
from typing import Any

from sortes.cli.output import JsonFlag

_DEFAULTS = "thompson", "opsrl"


def command(as_json: JsonFlag = False) -> None:
    """List the agents and problems, with their settings."""
    from sortes.agents.registry import AGENTS
    from sortes.envs.registry import ENVIRONMENTS

    agents = [_entry(cls) | {"kinds": list(cls.kinds)} for cls in AGENTS.classes().values()]
    problems = [_entry(cls) for cls in ENVIRONMENTS.classes().values()]
    if as_json:
        print(json.dumps({"agents": agents, "problems": problems}, indent=2))
        return
    agents.sort(key=lambda agent: [agent["name"] != name for name in _DEFAULTS])
    for kind in dict.fromkeys(kind for agent in agents for kind in agent["kinds"]):
        _print_group(f"Agents for {kind} problems", [a for a in agents if kind in a["kinds"]])
    _print_group("Problems", problems)
    print("Write settings as name:key=value:key=value, as in riverswim:states=25.")


def _entry(cls: Any) -> dict[str, Any]:
    from sortes.core.settings import write_value

    fields = sorted((f for f in dataclasses.fields(cls) if f.init), key=lambda f: f.kw_only is True)
    settings = {
        f.name: "..." if f.default is dataclasses.MISSING else write_value(f.default)
        for f in fields
    }
    summary = (inspect.getdoc(cls) or "").partition("\n")[0]
    return {"name": cls.name, "summary": summary, "settings": settings}


def _print_group(heading: str, entries: list[dict[str, Any]]) -> None:
    print(heading)
    for entry in entries:
        settings = " ".join(f"{key}={value}" for key, value in entry["settings"].items())
        lines = textwrap.wrap(entry["summary"], 78) + textwrap.wrap(settings, 78)
        print(f"  {entry['name']:<19}" + f"\n{'':21}".join(lines))
    print()
