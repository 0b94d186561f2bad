"""A batch's quality report: one HTML page with no script and no outside link."""

from dataclasses import replace
from datetime import date
from html import escape

import numpy as np

from mlrej import presets
from mlrej.collection import Status
from mlrej.evaluation.audit import Audit
from mlrej.evaluation.bounds import Band
from mlrej.evaluation.curves import Curve
from mlrej.project import Batch, Cut, Project
from mlrej.project.workflows.account import Account, account
from mlrej.project.workflows.outcome import quality, seconds_saved
from mlrej.project.workflows.scored_batch import ScoredBatch, applied
from mlrej.reject.cut import RATES
from mlrej.scores import Floats
from mlrej.trade_off import TradeOff
from mlrej.utils.words import count
from mlrej_ui.wording import CONDITION, F_EXPLAINED, about, labels_right

MEASURES = {
    "precision": "Labels right (precision), measured",
    "recall": "Labels found (recall), measured",
    "f": "Both together (F), measured",
    "finished_f": "Finished collection's F, estimated",
}
_STATUSES: dict[Status, str] = {
    "automatic": "Labelled automatically",
    "tagged": "Tagged by people",
    "imported": "Labelled in a file",
    "review": "Waiting for review",
    "unlabelled": "Left unlabelled",
}
_WAYS = {
    "tagging": "People tag the least reliable items, at most {:.1%} of the batch.",
    "browsing": "People answer yes or no about the most doubtful labels.",
    "hybrid": "People tag some doubtful items, and answer yes or no about the labels of others.",
}
_STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; max-width: 44rem; margin: 1.5rem auto;
  padding: 0 1rem; color: #222; overflow-wrap: anywhere }
h1 { font-size: 1.4rem; margin: 0 } h2 { font-size: 1.05rem; margin: 1rem 0 .25rem }
p { margin: .25rem 0 } th { text-align: left; font-weight: 400; padding-right: 2rem }
svg { font-size: 11px }
"""


def verdict(cut: Cut, result: Audit) -> tuple[str, str]:
    """Whether the audit bears out the cut's target: a word, and a sentence."""
    if cut.target is None:
        return "", ""
    target = f"The target of {'F' if cut.measure == 'f' else cut.measure} {cut.target:g}"
    if cut.objective == "macro":
        return "undecided", f"{target} counts each label alike, which a sample cannot confirm."
    outcome = getattr(result, cut.measure).verdict(cut.target)
    if outcome == "undecided":
        return outcome, f"{target} is neither confirmed nor ruled out yet. Audit more items."
    return outcome, f"{target} was {outcome}."


def earlier_audits(project: Project, batch: Batch) -> list[str]:
    """A sentence on each audit of the batch under an earlier cut."""
    sentences = []
    for cut, result in project.batches.earlier_audits(batch.id):
        found = "was audited."
        if result:
            found = "had F {:.3f} ({:.3f} to {:.3f})".format(*result.f)
            found += f" in an audit of {count(result.sampled, 'item')}. {verdict(cut, result)[1]}"
        choice = f"{cut.r_max:.1%} for review with model {cut.model}"
        sentences.append(f"An earlier trade-off, {choice}, {found}")
    return sentences


def html_report(project: Project, batch: Batch) -> str:
    assert batch.cut is not None
    cut, scored, audit = batch.cut, applied(project, batch), project.audit(batch)
    view, work = scored.trade_off(), account(project, batch)
    counts = {"Items in the batch": f"{batch.size:,}"}
    counts |= {
        name: f"{work.statuses[status]:,}"
        for status, name in _STATUSES.items()
        if work.statuses[status]
    }
    if asked := sum(work.questions):
        counts["Yes-or-no questions"] = f"{asked:,}, with {work.questions.waiting:,} still waiting"
    estimate, picture = _estimate(project, scored, view, cut)
    earlier = "".join(map(_paragraph, earlier_audits(project, batch)))
    nothing = "No audit has been done, so nothing here is a measurement."
    measured = _paragraph("The present trade-off has not been audited." if earlier else nothing)
    if result := audit.result():
        figures = {
            label: "{:.3f} ({:.3f} to {:.3f})".format(*getattr(result, name))
            for name, label in MEASURES.items()
        }
        measured = _table(figures) + _paragraph(
            f"Over all the labels of {count(result.sampled, 'automatic item')}, drawn at random "
            "and tagged without suggestions. The ranges hold with "
            f"{audit.confidence:.1%} confidence. {verdict(cut, result)[1]}"
        )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Quality report</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<style>{_STYLE}</style><main><h1>Quality report: {escape(project.name)}</h1>"
        f"{_paragraph(f'{batch.name}, {date.today().isoformat()}')}"
        f"<h2>In short</h2>{_paragraph(_in_short(project, work))}"
        f"<h2>Counts</h2>{_table(counts)}<h2>Method</h2>{_paragraph(_method(scored, cut))}"
        f"<h2>Estimate</h2>{_paragraph(estimate)}{picture}"
        f"<h2>Audit</h2>{measured}{earlier}<hr>{_paragraph(F_EXPLAINED)}"
        f"<small>{escape(_settings(scored, cut))}</small></main></html>"
    )


def _in_short(project: Project, work: Account) -> str:
    automatic = work.statuses["automatic"]
    if work.questions.waiting:
        return "The review is under way: yes-or-no questions are still waiting."
    if not automatic:
        return "No item of this batch was labelled automatically."
    text = f"mlrej labelled {automatic:,} of {count(work.batch.size, 'item')}"
    if found := quality(project, work.batch):
        text += f", with {labels_right(found.precision, found.measured)}"
        text += "" if found.measured else " by its own estimate"
    return f"{text}. That saves {about(seconds_saved(project, work.batch))} of tagging."


def _method(scored: ScoredBatch, cut: Cut) -> str:
    model = scored.model
    examples = f"{count(model.items, 'item')} that people labelled"
    learned = f"The model learned from {examples}."
    if model.source:
        learned = f"The scores in {model.source} were checked against {examples}."
    text = (
        f"{learned} It gives each new item its likeliest labels, and judges how far they can be "
        f"trusted. {_WAYS[cut.mode].format(cut.r_max)}"
    )
    if cut.min_quality is not None:
        text += (
            " No item was accepted that is blank, unlike the labelled items or without a needed "
            f"label, or whose own expected F is under {cut.min_quality:g}."
        )
    return text


def _settings(scored: ScoredBatch, cut: Cut) -> str:
    """What someone would need to repeat the work."""
    model = scored.model
    decider = presets.decider(replace(model.settings, objective=cut.objective))
    scorer = "" if model.source else f" --preset {model.settings.preset}"
    return (
        f"For specialists: model {model.id}, {cut.objective}-F{decider.beta:g}, with the settings"
        f"{scorer} --thresholds {decider.thresholds} --reliability {decider.reliability}"
    )


def _estimate(project: Project, scored: ScoredBatch, view: TradeOff, cut: Cut) -> tuple[str, str]:
    """A paragraph, and a picture if there is one."""
    held_out = (
        f"{len(view.estimate.decisions):,} labelled items, each judged by a model that never saw it"
    )
    if cut.mode != "tagging":
        curves = view.modes(project.times)
        hours = cut.hours or view.plan(cut.mode, cut.r_max, times=project.times).seconds / 3600
        f = np.interp(hours, curves.hours, curves.finished_f[cut.mode])
        simulated = (
            f"This review gives the finished batch an F of {f:.3f}, simulated on {held_out}."
        )
        return f"{simulated} No confidence is claimed for that.", ""
    at = view.forecast(np.array([cut.r_max]))
    text = (
        f"From {held_out}, with {cut.r_max:.1%} reviewed: F {at.f[0]:.3f} on the automatic "
        f"items (blue) and {at.finished_f[0]:.3f} on the finished batch (green). "
    )
    if view.drift.differs:
        text += f"No confidence is claimed for these. {view.drift.reason}"
    elif scored.by_lot:
        text += "Each edge of the band holds with 95% confidence."
    else:
        text += f"The band shows the likely range, {CONDITION}."
    band = None if view.remainder else view.band(RATES[:-1])
    return text, _curve(view.forecast(RATES[:-1]), band, cut.r_max)


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(rows: dict[str, str]) -> str:
    cells = "".join(f"<tr><th>{escape(a)}<td>{escape(b)}" for a, b in rows.items())
    return f"<table>{cells}</table>"


def _curve(curve: Curve, band: Band | None, r_max: float) -> str:
    # Drawn here because Vega needs a script, or a renderer as large as the rest of the product.
    floor = max(0.0, np.floor(min(curve.f.min(), curve.finished_f.min()) * 10 - 0.2) / 10)

    def x(rate: float) -> float:
        return round(45 + 600 * rate, 1)

    def y(f: float) -> float:
        return round(10 + 200 * min((1 - f) / (1 - floor), 1), 1)

    def points(f: Floats, step: int = 1) -> str:
        return " ".join(
            f"{x(r)},{y(v)}" for r, v in zip(curve.rates[::step], f[::step], strict=True)
        )

    marks = [
        f'<path d="M45 {y(f)}h600" stroke="#ddd"/><text x="10" y="{y(f) + 4}">{f:.3f}</text>'
        for f in np.linspace(floor, 1, 5)
    ] + [f'<text x="{x(r) - 10}" y="226">{r:.0%}</text>' for r in np.linspace(0, 1, 6)]
    if band:
        outline = f"{points(band.lower)} {points(band.upper, -1)}"
        marks.append(f'<polygon points="{outline}" fill="#2f74d0" opacity=".18"/>')
    for f, colour in ((curve.f, "#2f74d0"), (curve.finished_f, "#21915a")):
        marks.append(
            f'<polyline points="{points(f)}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
    return (
        '<svg viewBox="0 0 670 245" role="img" aria-label="F against the share reviewed">'
        f'{"".join(marks)}<path d="M{x(r_max)} 10v200" stroke="#222"/>'
        '<text x="300" y="242">Share reviewed</text></svg>'
    )
