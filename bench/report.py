"""The results as Markdown, and their place in a page."""

import os
import platform
import re
import statistics
from pathlib import Path

from bench.cases import OURS, PEERS, REFERENCE
from bench.figures import BYTES, SECONDS, Figure, Results, Row

BEGIN, END = "<!-- bench:begin -->", "<!-- bench:end -->"
HEADINGS = {
    "models": "Models",
    "lengths": "A Transformers model at varied lengths",
    "start": "Starting",
    "kernels": "Kernels",
    "server": "A new shape on each request",
}
SUMMED_GROUPS = ("models", "lengths", "server")
# Settings that change libtfgo's speed.
SETTINGS = ("TFGO_ISA", "TFGO_OPTIMIZE")


def describe_machine() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = fields.get("model name") or f"{platform.machine()} CPU (part {fields.get('CPU part', 'unknown')})"
    if "cpu family" in fields:  # A virtual machine often gives only the brand.
        name += f" (family {fields['cpu family']}, model {fields['model']})"
    features = (fields.get("flags") or fields.get("Features", "")).split()
    vectors = [
        title for flag, title in (("avx512f", "AVX-512"), ("avx2", "AVX2"), ("asimd", "NEON")) if flag in features
    ]
    settings = [f"{setting}={os.environ[setting]}" for setting in SETTINGS if setting in os.environ]
    return ", ".join([name, *vectors[:1], counted(len(os.sched_getaffinity(0)), "core"), *settings])


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def three_digits(value: float) -> str:
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def show(figure: Figure) -> str:
    if figure.unit == BYTES:
        return f"{three_digits(figure.value / 1e6)} MB"
    scale, unit = (1, "s") if figure.value >= 1 else (1e3, "ms") if figure.value >= 1e-3 else (1e6, "µs")
    return f"{three_digits(figure.value * scale)} {unit}"


def table(rows: list[Row]) -> str:
    peers = [peer for peer in PEERS if any(peer in row.by_runtime for row in rows)]
    has_choice = len(peers) > 1
    lines = [["Case", OURS, *peers, f"{REFERENCE} / {OURS}", *[f"Best peer / {OURS}"] * has_choice]]
    for row in rows:
        figures = (show(row.by_runtime[runtime]) if runtime in row.by_runtime else "" for runtime in (OURS, *peers))
        ratios = [row.lead(OURS), *[row.lead_over_best] * has_choice]
        lines.append([row.title, *figures, *map(three_digits, ratios)])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    return "\n".join(
        f"| {' | '.join([title.ljust(first), *map(str.rjust, cells, widths)])} |" for title, *cells in lines
    )


def summary(results: Results) -> str:
    """Compares the times of whole models with those of the fastest peer. It is empty if there are none."""
    rows = [row for group in SUMMED_GROUPS for row in results.rows(group) if row.by_runtime[OURS].unit == SECONDS]
    if not rows:
        return ""
    leads = [row.lead_over_best for row in rows]
    mean, lowest, highest = map(three_digits, (statistics.geometric_mean(leads), min(leads), max(leads)))
    behind = [
        f"- {row.title}: {three_digits(row.lead_over_best)} of the speed of {row.best_peer}"
        for row in rows
        if row.lead_over_best < 1
    ]
    verdict = "\n".join(["It is behind on:\n", *behind]) if behind else "It is behind on none."
    return (
        f"Over {counted(len(rows), 'timing')} of models, {OURS} has {mean} times the speed of the fastest peer of each"
        f" (geometric mean; from {lowest} to {highest}).\n{verdict}"
    )


def tables(results: Results) -> str:
    """The summary, and a table for each group."""
    parts = [f"### {heading}\n\n{table(rows)}" for group, heading in HEADINGS.items() if (rows := results.rows(group))]
    return "\n\n".join(filter(None, [summary(results), *parts]))


def split_page(page: Path) -> tuple[str, str]:
    """The text before and after the results."""
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{page} needs the line {BEGIN} and, after it, the line {END}")
    return before, after


def write_page(page: Path, caption: str, chart: str | None, body: str) -> None:
    """Replaces the results in a page, or makes a page of them. The chart goes beside it."""
    before, after = split_page(page) if page.exists() else ("", "\n")
    parts = [caption, body]
    if chart:
        image = page.with_suffix(".svg")
        image.write_text(chart, encoding="utf-8")
        parts.insert(1, f"![A chart of the tables below](<{image.name}>)")
    page.write_text("\n\n".join([before + BEGIN, *parts, END + after]), encoding="utf-8")
