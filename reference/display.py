"""A model's tables, for a notebook."""

from reference.tables import Table


def html_tables(**tables: Table) -> str:
    return "\n".join(_html_table(title, table) for title, table in tables.items())


def _html_table(title: str, table: Table) -> str:
    from tabulate import tabulate

    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    if set(columns) & set(table) and title != "emissions":
        columns.sort(key=lambda name: list(table).index(name) if name in table else len(table))
    rows = [
        [name, *(f"{float(row.get(column, 0)):.6g}" for column in columns)]
        for name, row in table.items()
    ]
    headers = [title, *(str(column) or '""' for column in columns)]
    return str(tabulate(rows, headers, tablefmt="html", disable_numparse=True, stralign="right"))
