import math


def lg(row, key):
    return math.log(row[key]) if row.get(key, 0) > 0 else -math.inf


def pick(row, rng):
    keys = sorted(row)
    return rng.choices(keys, [row[key] for key in keys])[0]


def first_row(table, start):
    if start in table:
        return table[start]
    return {key: 1 / len(table) for key in table}
