import dataclasses
import re
from pathlib import Path

from sortes import bounds
from sortes.agents.registry import AGENTS

PAGE = (Path(__file__).parents[1] / "docs" / "algorithms.md").read_text(encoding="utf-8")


def test_every_agent_has_a_row_and_every_setting_is_named():
    for name, agent in AGENTS.classes().items():
        assert f"| `{name}`" in PAGE
        for field in dataclasses.fields(agent):
            assert re.search(f"[`:]{field.name}[`=]", PAGE), f"{name}:{field.name}"


def test_the_defaults_in_an_agents_row_are_its_own():
    for name, agent in AGENTS.classes().items():
        rows = "".join(re.findall(rf"^\| `{name}`.*", PAGE, re.MULTILINE))
        for key, value in re.findall(r":(\w+)=([\d.]+)(?=:|$)", agent().spec(defaults=True)):
            stated = re.findall(rf"`{key}=([\d.]+)`", rows)
            assert not stated or value in stated, f"{name}:{key}"


def test_every_bound_is_listed():
    for name, member in vars(bounds).items():
        if getattr(member, "__annotations__", {}).get("return") is bounds.Curve and name[0] != "_":
            assert re.search(rf"`{name}[`(]", PAGE), name
