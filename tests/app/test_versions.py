"""constraints.txt pins every requirement, on every supported Python, and holds nothing but versions."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


def requirements_in(name):
    lines = (ROOT / name).read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_each_requirement_has_one_pinned_version_that_meets_it(python):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]
    wanted = requirements_in("requirements.txt") + [Requirement(line) for lines in extras.values() for line in lines]
    environment = {"python_version": python, "python_full_version": f"{python}.0"}
    pins = [pin for pin in requirements_in("constraints.txt") if not pin.marker or pin.marker.evaluate(environment)]
    assert not any(pin.url for pin in pins)
    for requirement in wanted:
        (version,) = [str(pin.specifier).removeprefix("==") for pin in pins if pin.name == requirement.name]
        assert version in requirement.specifier, "run `make lock`"
