import io
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdfium2
import pytest
import yaml
from markdown_it import MarkdownIt
from PIL import Image

import mlrej
from mlrej import MlrejError
from mlrej.evaluation.curves import reject_curve
from mlrej.evaluation.trial import Trial
from mlrej.experiments.methods import Parts
from mlrej.experiments.results import Results
from mlrej.scores import Decisions, Scores

NAMES = [
    "=1+1",
    r"[a] \input{x} 50% & $k_1^2$ #3",
    "*b* | `c` <i>d</i> ![](e) &amp;",
    '_Öl--"ß" β≥ ~ {',
]


def made(methods=NAMES, collections=("$5 & $6_", "b"), runs=3):
    rng, trials = np.random.default_rng(0), {}
    for collection in collections:
        for run in range(1, runs + 1):
            p = rng.random((60, 4))
            Y, scores = rng.random(p.shape) < p, Scores.of(p)
            scores = Scores(scores.labels, scores.values, 4, scores.values)
            for number, method in enumerate(methods):
                predicted = p > 0.5 + 0.1 * number
                trials[collection, method, run] = Trial(Y, predicted, p.max(1), scores=scores)
    return Results(trials, {name: Parts("scorer", name, "measure") for name in methods})


def pdf_text(content):
    return "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content))


def test_a_table_has_the_mean_and_deviation_and_marks_the_best():
    results = made(["a", "b"], ["one"])
    f = [each.curves(np.array([0.125]))["f"][0] for each in results.select("b").trials.values()]
    table = results.table(["f", "hamming_loss", "aurc"], 0.125)
    assert table.rows[1][1].text == f"{np.mean(f):.3f} ± {np.std(f, ddof=1):.3f}"
    means = table.frame.pivot(index="method", columns="measure", values="mean")
    best = [means["f"].idxmax(), means["hamming_loss"].idxmin(), means["aurc"].idxmin()]
    assert [row[0] for column in (1, 2, 3) for row in table.rows if row[column].best] == best
    assert "with 12.5% rejected" in table.caption
    assert results.table(r_max=[0, 1]).rows[0][2].text == "–"


@pytest.mark.parametrize("kind", ["table", "differences", "significance"])
def test_names_stay_text_in_markdown_html_and_csv(kind):
    table = getattr(made(), kind)()
    expected = [
        [getattr(cell, "text", cell) for cell in row] for row in [table.header, *table.rows]
    ]
    for html in (MarkdownIt().enable("table").render(table.markdown()), table._repr_html_()):
        page = ElementTree.fromstring(f"<body>{html}</body>")
        assert [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")] == expected
        assert "".join(page.find(".//p").itertext()) == table.caption
    cells = set(pd.read_csv(io.BytesIO(table.render("csv"))).to_numpy().ravel())
    assert {"'=1+1", *NAMES[1:]} <= cells


def test_names_stay_text_in_latex(tmp_path):
    table = made(collections=["$5 & $6_"]).table()
    assert r"{[}a{]} {\textbackslash}input\{x\} 50\% \& \$k\_1" in table.latex()
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    table.save(tmp_path / "table.tex")
    made().differences(NAMES[1]).save(tmp_path / "differences.tex")
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "a.tex").write_text(start + r"\input{table}\input{differences}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True)
    text = pdf_text(tmp_path / "a.pdf")
    assert all(part in text for part in ("=1+1", r"[a] \input{x} 50% &", "<i>d</i> ![](e) &amp;"))


def test_figures_keep_names_and_repeat_exactly(tmp_path):
    figure = made().figure(bands=True)
    for kind in ("svg", "pdf", "png"):
        figure.save(tmp_path / f"a.{kind}")
        assert made().figure(bands=True).render(kind) == made().figure(bands=True).render(kind)
    svg = "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    for text in (svg, pdf_text(tmp_path / "a.pdf")):
        assert all(name in text for name in [*NAMES, "$5 & $6_"])
    assert Image.open(tmp_path / "a.png").width > 1800
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes()
    with pytest.raises(MlrejError, match="must end in"):
        figure.save(tmp_path / "a.doc")


def test_lines_differ_without_colour_and_show_the_curves():
    results = made([f"m{n}" for n in range(14)], ["one"])
    [axes] = results.figure(up_to=0.3).axes
    assert len({(line._unscaled_dash_pattern, line.get_marker()) for line in axes.lines}) == 14
    assert not axes.collections
    means = results.curves.query("method == 'm1' and r_max <= 0.3").groupby("r_max")["f"].mean()
    assert axes.lines[1].get_xydata() == pytest.approx(means.reset_index().to_numpy())
    assert results.difference_figure().axes[0].lines[0].get_color() == axes.lines[1].get_color()


def test_results_and_curves_show_themselves_in_a_notebook():
    page = ElementTree.fromstring(f"<body>{made()._repr_html_()}</body>")
    assert len(list(page.iter("tr"))) == 5
    assert page.find("img").get("src").startswith("data:image/png;base64,iVBOR")
    decisions = Decisions(Scores.of(np.eye(3)), np.eye(3, dtype=bool), np.arange(3))
    curve = reject_curve(decisions, np.eye(3))
    assert Image.open(io.BytesIO(curve._repr_png_())).width > 300
    assert curve.frame()["f"].tolist() == curve.f.tolist()


def test_the_citation_is_of_this_version():
    root = Path(__file__).parents[2]
    citation = yaml.safe_load((root / "CITATION.cff").read_text())
    assert citation["version"] == mlrej.__version__
    assert citation["authors"][0]["name"] in (root / "LICENSE").read_text()
