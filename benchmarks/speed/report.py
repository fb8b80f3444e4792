"""The figures as a Markdown table, and as a plot against their targets."""


def _number(value):
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def _is_met(figure):
    ratio = figure.ours / figure.beside
    return ratio >= figure.at_least if figure.at_least else ratio <= figure.at_most


def _has_target(figure):
    return bool(figure.beside and (figure.at_least or figure.at_most))


def table(figures):
    lines = ["| Measure | chartsift | Beside | Ratio | Target |", "|---|--:|---|--:|---|"]
    for figure in figures:
        cells = [figure.measure, f"{_number(figure.ours)} {figure.unit}", "", "", ""]
        if figure.beside:
            cells[2:4] = (
                f"{_number(figure.beside)}: {figure.beside_what}",
                _number(figure.ours / figure.beside),
            )
        if _has_target(figure):
            target = f"≥ {figure.at_least}" if figure.at_least else f"≤ {figure.at_most}"
            cells[4] = target if _is_met(figure) else f"{target}, **missed**"
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def plot(figures, path):
    from matplotlib.figure import Figure

    shown = list(filter(_has_target, figures))[::-1]
    margins = [
        each.ours / each.beside / each.at_least if each.at_least else each.at_most * each.beside / each.ours
        for each in shown
    ]
    drawing = Figure((9, 1.2 + 0.3 * len(shown)), layout="constrained")
    axes = drawing.subplots()
    colours = ["#2a6f97" if _is_met(each) else "#c8553d" for each in shown]
    axes.barh(
        [each.measure.replace("`", "") for each in shown], [m - 1 for m in margins], left=1, color=colours
    )
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="Times better than the target (left of the line: missed)")
    axes.set_xticks([0.25, 0.5, 1, 2, 4])
    axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    drawing.savefig(path, dpi=90)
