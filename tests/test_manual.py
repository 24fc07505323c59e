import configparser
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from rbfhand.bench import figures
from rbfhand.bench.tables import read_tables, write_tables

ROOT = Path(__file__).parents[1]
PAGES = figures.pages(ROOT)


def test_the_readmes_figures_are_the_manuals():
    tables = read_tables(PAGES)
    assert all(len(table) > 1 for table in tables.values())
    assert {name: tables[name] for name in figures.headlines(tables)} == figures.headlines(tables)


def test_figures_replace_their_block_and_nothing_else(tmp_path):
    (page := tmp_path / "page.md").write_text("Before\n<!-- figures: a -->\n| old |\n<!-- end -->\nAfter")
    write_tables([page], table := {"a": [["Set", "x | y"], [r"\1", "2"]]})
    assert read_tables([page]) == table and re.fullmatch(r"Before\n.*\nAfter", page.read_text(), re.DOTALL)
    with pytest.raises(KeyError, match="no page"):
        write_tables([page], {"b": table["a"]})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_modules_files_and_headings_that_a_page_names_exist(page):
    text = page.read_text("utf-8")
    for name in re.findall(r"(?:`|-m )(rbfhand(?:\.\w+)+)", text):
        resolve_name(name)
    for name in re.findall(r"`((?:rbfhand|synth|bank|bench|refit|cli|tests)/[\w/.]*)`", text):
        assert (ROOT / name).exists(), name
    for name, heading in re.findall(r"\]\(([\w/.-]*\.md|)#([\w-]+)\)", text):
        headings = re.findall(r"^#+ (.*)", (page.parent / name if name else page).read_text("utf-8"), re.MULTILINE)
        assert heading in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_package_is_installed():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    folders = (line.split(" = ") for line in setup["options"]["package_dir"].strip().splitlines())
    there = {
        ".".join((name, *f.relative_to(ROOT / folder).parts[:-1]))
        for name, folder in folders
        for f in (ROOT / folder).rglob("*.py")
    }
    assert there | {"rbfhand.firmware"} == set(setup["options"]["packages"].split())
