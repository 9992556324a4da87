import re

from support.repos import benchpages

from benchpages.cli.app import _GROUPS


def plain_help(*command):
    return re.sub(r"\x1b\[[\d;]*m", "", benchpages(*command, "--help").out)


def test_the_commands_are_grouped_with_the_main_job_first():
    text = plain_help()
    assert re.findall(r"╭─ (.+?) ─", text) == ["Options", "Store", "Site", "Judge", "Measure", "Set up"]
    assert re.search(r"Store ─+╮\n│ push-results", text)


def test_no_flag_seems_to_take_a_value():
    for command in [(), *((name,) for names in _GROUPS.values() for name in names)]:
        assert "<bool>" not in plain_help(*command)
