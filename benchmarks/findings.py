"""The tables of docs/findings.md and docs/papers.md, and the README's picture, from studies.sh."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import spearmanr

import equiplex as eq
from common import ROOT, row, table
from equiplex.analysis.persistence import persistence
from equiplex.corpus.languages import display_name
from equiplex.results.schemas import MEASURES


def load(name):
    return eq.load(ROOT / "results" / name)


def by_language(results):
    return {each["language"]: each for each in results.languages.to_pylist()}


def with_reach(values, name, digits):
    return f"{values[name]:.{digits}f} ± {values[f'{name}_high'] - values[name]:.{digits}f}"


def languages(results):
    table(
        "Language", "Words", "Coverage", "Peak entropy", "Radius", "Null", "Polysemy", "Dimension"
    )
    for tag, r in by_language(results).items():
        row(
            f"{display_name(tag)} `{tag}`",
            r["words"],
            f"{r['coverage']:.0%}",
            with_reach(r, "peak_entropy", 2),
            f"{r['peak_radius']:.1f}",
            f"{r['null_peak']:.2f}",
            with_reach(r, "polysemy", 3),
            with_reach(r, "dimension", 1),
        )


def spreads(results):
    verdicts = ("different", "equivalent", "undecided")
    table("Measure", "Mean", "Spread (95%)", *map(str.capitalize, verdicts), "Smallest margin")
    for r in results.spreads.filter(results.spreads["spread"].is_valid()).to_pylist():
        spread = f"{r['spread']:.3f} ({r['spread_low']:.3f} to {r['spread_high']:.3f})"
        margin = f"{r['smallest_margin'] / r['mean']:.0%}"
        row(f"`{r['measure']}`", f"{r['mean']:.3g}", spread, *(r[v] for v in verdicts), margin)


def confounds(results):
    found = {(r["measure"], r["against"]): r for r in results.confounds.to_pylist()}
    names = dict.fromkeys(against for _, against in found)
    table("Measure", *names)
    for measure in MEASURES:
        cells = (found.get((measure, name)) for name in names)
        row(
            f"`{measure}`",
            *(f"{r['statistic']:.2f} ({r['p_value']:.3f})" if r else "" for r in cells),
        )


def persistence_of(*pairs):
    table("Runs", *(f"`{name}`" for name in MEASURES))
    for pair in pairs:
        rows = persistence([load(name) for name in pair])[0].to_pylist()
        cells = (
            f"{r['rho']:.2f} ({r['low']:.2f} to {r['high']:.2f})" if r["rho"] else "" for r in rows
        )
        row(", ".join(pair), *cells)


def radii(results):
    column = {
        name: results.languages[name].to_numpy()
        for name in ("peak_radius", "spread", "vector_norm")
    }
    radius = np.log(column.pop("peak_radius"))
    table(
        "Scale",
        "Spearman with the peak radius",
        "Deviation of log radius",
        "Of log (radius / scale)",
    )
    for name, scale in column.items():
        deviations = (f"{np.std(x, ddof=1):.3f}" for x in (radius, radius - np.log(scale)))
        row(f"`{name}`", f"{spearmanr(radius, scale).statistic:.2f}", *deviations)
    errors = results.languages["peak_radius_stderr"].to_numpy() / np.exp(radius)
    print(f"\nThe standard error of log radius is {np.sqrt(np.mean(errors**2)):.3f}.")


def planted(results):
    table("Language", "Repeats", "Words", "Peak entropy", "Null")
    for tag, r in by_language(results).items():
        share = f"{r['repeats'] / r['sentences']:.0%}"
        row(
            f"`{tag}`", share, r["words"], with_reach(r, "peak_entropy", 2), f"{r['null_peak']:.2f}"
        )


def precision(exact, reduced):
    """How far each measure moves, in half-widths of its interval."""
    exact, reduced = by_language(exact), by_language(reduced)
    table("Measure", "Median move", "Largest", "Languages over 0.2")
    for m in MEASURES:
        moves = {t: abs(reduced[t][m] - e[m]) / (e[f"{m}_high"] - e[m]) for t, e in exact.items()}
        over = ", ".join(tag for tag, move in moves.items() if move > 0.2) or "none"
        row(f"`{m}`", *(f"{x:.2f}" for x in np.quantile([*moves.values()], [0.5, 1])), over)


def dimensions(results):
    sizes = (128, 1024, 8192)
    table(
        "Representation",
        "Consecutive",
        "Ties",
        *(f"Random {n:,}" for n in sizes),
        "All pairs",
        "MLE",
    )
    for r in results.dimensions.to_pylist():
        name = r["representation"]
        scales = {s["size"]: s for s in results.scales.to_pylist() if s["representation"] == name}
        whole = scales[r["points"]]
        row(
            name.partition(":")[0],
            f"{r['dimension']:.2f} ± {r['stderr']:.2f}",
            f"{r['ties']:.0%}",
            *(f"{scales[size]['dimension']:.2f}" for size in sizes),
            f"{whole['dimension']:.2f} ({r['points']:,})",
            f"{whole['mle']:.2f} ({whole['mle_low']:.2f} to {whole['mle_high']:.2f})",
        )


def picture(results, file):
    figure, (left, right) = plt.subplots(
        1, 2, figsize=(11, 5.2), width_ratios=[3, 2], layout="constrained"
    )
    rows = sorted(results.languages.to_pylist(), key=lambda r: r["polysemy"])
    curves = results.curves.to_pandas()
    for r in rows:
        curve = curves[curves.language == r["language"]]
        real = left.plot(curve.radius, curve.mean_entropy, color="C0", alpha=0.5, lw=1)
        null = left.plot(curve.radius, curve.null_entropy, color="C1", alpha=0.35, lw=1)
    for pick in (min, max):
        r = pick(rows, key=lambda r: r["peak_entropy"])
        left.plot(r["peak_radius"], r["peak_entropy"], "k.")
        left.annotate(f" {r['language']}", (r["peak_radius"], r["peak_entropy"]))
    left.legend([*real, *null], ["real words", "simulated one-sense words"], frameon=False)
    left.set(xlim=(1, 14), xlabel="DBSCAN radius", ylabel="mean sense entropy (bits)")
    left.set_title("Sense entropy, a curve for each language")
    scores, ends = (np.array([r[name] for r in rows]) for name in ("polysemy", "polysemy_high"))
    right.errorbar(scores, [display_name(r["language"]) for r in rows], xerr=ends - scores, fmt=".")
    right.tick_params(axis="y", labelsize=8)
    right.set(xlabel="polysemy, with its 95% interval", title="Mean polysemy", ymargin=0.02)
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=110)


if __name__ == "__main__":
    ntrex = load("ntrex")
    picture(ntrex, ROOT / "docs" / "ntrex.png")
    for show in (languages, spreads, confounds, radii):
        show(ntrex)
    precision(ntrex, load("ntrex-bfloat16"))
    for name in ("ud", "ntrex-minilm", "pud-icu", "pud-lemmas"):
        spreads(load(name))
    persistence_of(
        ("ntrex", "ud"),
        ("ntrex", "pud-icu"),
        ("ntrex", "ntrex-minilm"),
        ("pud-icu", "pud-words"),
        ("pud-icu", "pud-lemmas"),
    )
    planted(load("planted"))
    for name in ("reuters", "webtext"):
        dimensions(load(name))
