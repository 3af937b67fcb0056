"""A model's tables, for a notebook."""

from collections.abc import Iterable

from reference.tables import Table


def html_table(title: str, table: Table, columns: Iterable[str]) -> str:
    """The table as a matrix. tabulate escapes the names."""
    from tabulate import tabulate

    columns = list(columns)
    rows = [
        [name, *(f"{float(row.get(column, 0)):.6g}" for column in columns)]
        for name, row in table.items()
    ]
    return str(tabulate(rows, [title, *columns], "html", disable_numparse=True, stralign="right"))
