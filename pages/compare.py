import streamlit as st

from mlrej.project import comparing
from mlrej_ui.views import common, compare, compare_scorers, compare_statistics

project = common.start_page(
    "Compare",
    "For researchers: overlay scorers, threshold rules and reliability measures. They are judged "
    "by rank alone, so the figures can differ from those on Trade-off.",
)
if not project.items.counts().items:
    common.first("Add items first. IDs and labels are enough.", "Go to Collection", "collection")
with st.container():
    compare_scorers.show_newest(project)

with st.container():
    if not (models := project.models.history()):
        common.notice("There is nothing to compare yet. Train a scorer, or bring your own scores.")
    elif not (chosen := compare.choose(project, models)):
        common.notice("Choose at least one scorer, one rule and one measure.")
    elif contenders := compare.judge(project, chosen):
        results = {name: comparing.judge(project, each) for name, each in contenders.items()}
        found = comparing.as_results(project, contenders)
        rate = compare.curves(results)
        frame = compare.table(results, rate)
        style = compare.downloads(project, contenders, found, frame, rate)
        compare.sections(
            {
                "Paired differences": lambda: compare_statistics.differences(found, rate, style),
                "Repeated runs": lambda: compare_statistics.repeated_runs(
                    project, contenders, rate, style
                ),
                "More measures, and calibration": lambda: compare_statistics.more_measures(
                    found, rate
                ),
                "One label's scores and threshold": lambda: compare.one_label(
                    project, contenders, results
                ),
            }
        )

training, bringing = st.columns(2, border=True)
with training:
    compare_scorers.train_another(project)
with bringing:
    compare_scorers.bring_scores(project)
