"""Tables of figures, as Markdown and in the manual's pages.

A page holds one between `<!-- figures: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

Table = list[list[str]]  # the head, then the rows
_BLOCK = re.compile(r"(<!-- figures: ([\w-]+) -->\n)(.*?)(<!-- end -->)", re.DOTALL)


def markdown(table: Table) -> str:
    head, *rows = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in table)
    return "".join([head, "|---" * len(table[0]) + "|\n", *rows])


def cell(table: Table, row: str, column: str) -> str:
    return {line[0]: line for line in table[1:]}[row][table[0].index(column)]


def read_tables(pages: Iterable[Path]) -> dict[str, Table]:
    found = {}
    for page in pages:
        for _, name, text, _ in _BLOCK.findall(page.read_text("utf-8")):
            lines = (line for line in text.splitlines() if line.startswith("| "))
            found[name] = [[cell.replace("\\|", "|") for cell in line[2:-2].split(" | ")] for line in lines]
    return found


def write_tables(pages: list[Path], tables: Mapping[str, Table]) -> None:
    if homeless := tables.keys() - read_tables(pages).keys():
        raise KeyError(f"no page has a place for {', '.join(sorted(homeless))}")

    def filled(block: re.Match[str]) -> str:
        return f"{block[1]}{markdown(tables[block[2]])}{block[4]}" if block[2] in tables else block[0]

    for page in pages:
        page.write_text(_BLOCK.sub(filled, page.read_text("utf-8")), "utf-8")
