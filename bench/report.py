"""The results as Markdown, and their place in a page."""

import os
import platform
import re
from pathlib import Path

from bench.cases import LITERT, LITERT_GROUPS, OURS, REFERENCE
from bench.figures import BYTES, Figure, Results, Row

BEGIN, END = "<!-- bench:begin -->", "<!-- bench:end -->"
HEADINGS = {"models": "Models", "start": "Starting", "kernels": "Kernels", "server": "A new shape on each request"}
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


def table(rows: list[Row], peers: list[str]) -> str:
    lines = [["Case", OURS, *peers, *(f"{peer} / {OURS}" for peer in peers)]]
    for row in rows:
        figures = (show(row.by_runtime[runtime]) if runtime in row.by_runtime else "" for runtime in (OURS, *peers))
        ratios = (three_digits(row.lead(OURS, peer)) if peer in row.by_runtime else "" for peer in peers)
        lines.append([row.title, *figures, *ratios])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    return "\n".join(
        f"| {' | '.join([title.ljust(first), *map(str.rjust, cells, widths)])} |" for title, *cells in lines
    )


def tables(results: Results) -> str:
    return "\n\n".join(
        f"### {heading}\n\n{table(rows, [REFERENCE, LITERT] if group in LITERT_GROUPS else [REFERENCE])}"
        for group, heading in HEADINGS.items()
        if (rows := results.rows(group))
    )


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
