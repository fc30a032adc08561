"""Draws the models' speed and the server's memory as SVG."""

import math
from html import escape

from bench.cases import LITERT, OPENVINO, OURS, REFERENCE
from bench.figures import Results, Row
from bench.report import three_digits

# These differ in lightness too, for readers who do not see the hues.
COLOURS = {OURS: "#0b62a4", LITERT: "#f0a030", OPENVINO: "#8fd3c1", REFERENCE: "#777777"}
INK, GRID = "#222222", "#e2e2e2"
WIDTH, MARGIN = 760, 20
LEFT, RIGHT = 200, 700
BAR, ROW = 13, 49
CURVE_HEIGHT, CURVE_POINTS = 180, 250


def ticks(largest: float) -> list[float]:
    """Round values from zero to the first that reaches the largest."""
    power = 10 ** math.floor(math.log10(largest / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 >= largest)
    return [step * index for index in range(math.ceil(largest / step) + 1)]


class Chart:
    """Panels, from the top down."""

    def __init__(self) -> None:
        self.elements: list[str] = []
        self.top = MARGIN

    def text(self, x: float, y: float, words: str, anchor: str = "start", style: str = "") -> None:
        self.elements.append(f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>')

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.elements.append(
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'
        )

    def line(self, points: list[tuple[float, float]], colour: str, width: int = 1) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.elements.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>')

    def heading(self, words: str, row: Row) -> None:
        self.text(MARGIN, self.top + 12, words, style='font-size="15" font-weight="bold"')
        for index, runtime in enumerate(row.by_runtime):
            self.box(LEFT + 100 * index, self.top + 27, 12, 12, COLOURS[runtime])
            self.text(LEFT + 100 * index + 17, self.top + 37, runtime)
        self.top += 54

    def speed_bars(self, rows: list[Row]) -> None:
        self.heading(f"Speed as a multiple of {REFERENCE}'s (more is better)", rows[0])
        marks = ticks(max(row.lead(runtime) for row in rows for runtime in row.by_runtime))
        scale, bottom = (RIGHT - LEFT) / marks[-1], self.top + ROW * len(rows)
        for mark in marks:
            self.line([(LEFT + mark * scale, self.top), (LEFT + mark * scale, bottom)], GRID)
            self.text(LEFT + mark * scale, bottom + 16, f"{mark:g}", "middle")
        self.line([(LEFT + scale, self.top), (LEFT + scale, bottom)], COLOURS[REFERENCE], 2)
        for index, row in enumerate(rows):
            middle = self.top + ROW * (index + 0.5)
            self.text(LEFT - 10, middle + 4, row.title, "end")
            for runtime, y in ((OURS, middle - 1.5 * BAR), (LITERT, middle - BAR / 2), (OPENVINO, middle + BAR / 2)):
                if runtime not in row.by_runtime:
                    continue
                length = row.lead(runtime) * scale
                self.box(LEFT, y, length, BAR - 1, COLOURS[runtime])
                # A short bar's figure goes past the reference's line, which would strike it out.
                self.text(
                    LEFT + max(length, scale) + 5, y + BAR - 3, three_digits(row.lead(runtime)), style='font-size="11"'
                )
        self.top = bottom + 44

    def memory_curves(self, row: Row) -> None:
        self.heading("Memory of a server that sees a new shape on each request (less is better)", row)
        requests = len(row.by_runtime[OURS].history)
        marks = ticks(max(max(figure.history) for figure in row.by_runtime.values()) / 1e6)
        bottom = self.top + CURVE_HEIGHT

        def place(request: float, megabytes: float) -> tuple[float, float]:
            return LEFT + (RIGHT - LEFT) * request / requests, bottom - CURVE_HEIGHT * megabytes / marks[-1]

        for mark in marks:
            self.line([place(0, mark), place(requests, mark)], GRID)
            self.text(LEFT - 10, place(0, mark)[1] + 4, f"{mark:g} MB", "end")
        for mark in ticks(requests):
            if mark <= requests:
                self.text(place(mark, 0)[0], bottom + 16, f"{mark:g}", "middle")
        self.text((LEFT + RIGHT) / 2, bottom + 34, "requests", "middle")
        stride = math.ceil(requests / CURVE_POINTS)
        for runtime, figure in reversed(row.by_runtime.items()):
            colour, history = COLOURS[runtime], figure.history
            self.line([place(at, max(history[at : at + stride]) / 1e6) for at in range(0, requests, stride)], colour, 2)
        self.top = bottom + 62

    def finish(self, caption: str) -> str:
        self.text(MARGIN, self.top, caption, style=f'font-size="11" fill="{COLOURS[REFERENCE]}"')
        height = self.top + MARGIN
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
                f' viewBox="0 0 {WIDTH} {height}"'
                f' font-family="sans-serif" font-size="12" fill="{INK}">',
                '<rect width="100%" height="100%" fill="white"/>',
                *self.elements,
                "</svg>\n",
            ]
        )


def draw(results: Results, caption: str) -> str | None:
    """None if the results hold nothing that the chart shows."""
    chart = Chart()
    if models := results.rows("models") + results.rows("lengths"):
        chart.speed_bars(models)
    for row in results.rows("server"):
        if row.by_runtime[OURS].history:
            chart.memory_curves(row)
    return chart.finish(caption) if chart.elements else None
