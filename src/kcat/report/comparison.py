"""The tables that set systems side by side."""

from collections.abc import Callable, Sequence

from kcat.core.errors import KcatError
from kcat.report.pairwise import PairwiseTest
from kcat.report.results import ClipResult, Result, TagResult, headline, measure_name
from kcat.report.table import Table, figure, interval_text


def results_table(results: Sequence[Result]) -> Table:
    """One row for each system."""
    rows = [_main_figures(result) for result in results]
    return Table(list(rows[0]), [list(row.values()) for row in rows])


def _main_figures(result: Result) -> dict[str, str]:
    row = {"system": result.system}
    row |= {name: figure(name, value) for name, value in result.counts.measures.items()}
    if isinstance(result, ClipResult):
        return row | {"ACC 95% interval": interval_text("ACC", result.interval)}
    if not isinstance(result, TagResult):
        rate = result.false_alarms_an_hour
        row["false alarms/h"] = "unknown" if rate is None else f"{rate:.1f}"
        row["TIME_RECALL"] = row.pop("TIME_RECALL")  # scripts find the other columns by place
    name = headline(result)
    return row | {f"{name} 95% interval": interval_text(name, result.intervals[name])}


def grid_table(results: Sequence[Result], metric: str, *, transpose: bool = False) -> Table:
    """One measure of systems named ROW-COLUMN, in the order in which the names first appear."""
    metric = measure_name(metric, results[0])
    cells = {}
    for result in results:
        row, _, column = result.system.partition("-")
        if not (row and column):
            raise KcatError(f"a grid needs names like 'gmm-base', not '{result.system}'")
        place = (column, row) if transpose else (row, column)
        cells[place] = figure(metric, result.counts.measures[metric])
    rows, columns = (dict.fromkeys(names) for names in zip(*cells, strict=True))
    body = [[row, *(cells.get((row, column), "") for column in columns)] for row in rows]
    return Table([metric, *columns], body)


def significance_tables(test: PairwiseTest) -> list[Table]:
    """The p-values, and the thesis's triangle of ones and zeros."""

    def triangle(title: str, cell: Callable[[float], str]) -> Table:
        cells = {pair: cell(p) for pair, p in test.p_values.items()}
        rows, columns = test.systems[:-1], test.systems[1:]
        body = [[row, *(cells.get((row, column), "") for column in columns)] for row in rows]
        return Table(["", *columns], body, f"{test.name}: {title}")

    corrected = "" if test.correction == "none" else f", {test.correction.title()}-corrected"
    return [
        triangle(f"p-values{corrected}", lambda p: f"{p:.4f}" if p >= 1e-3 else f"{p:.2e}"),
        triangle(f"1 is significant at {test.alpha:g}", lambda p: str(int(p < test.alpha))),
    ]
