"""Adding items: upload, check the preview, import, read the report."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import streamlit as st

from mlrej import formats
from mlrej.collection import Item
from mlrej.errors import InputError
from mlrej.formats import Preview, ReadOptions
from mlrej.project import ImportReport, Project
from mlrej.project.workflows.corrections import remembered_options
from mlrej.project.workflows.importing import trial
from mlrej.utils.words import count
from mlrej_ui import session
from mlrej_ui.views.common import follow, forget_upload, notice, reporting_errors, upload
from mlrej_ui.views.items import describe_labels, snippet

_HINT = (
    "Or drop them here: spreadsheets (CSV, Excel), catalogue records (MARC, Dublin Core, MODS), "
    "references (RIS, PubMed, BibTeX), photos, documents, ZIP files of them, or an annotation "
    "tool's export. Labelled and unlabelled items may come together or apart."
)
_NONE = "(none)"


def add_items(project: Project) -> None:
    job, empty = project.job("import"), project.items.kind is None
    if empty:
        st.write("Add your items. Those that already have labels will teach the model.")
    token = upload("items", "Add files", _HINT, many=True, primary=empty)
    state = follow(job)
    if state.status == "running":
        return
    if token and not session.viewer().home.uploads.folder(token).exists():
        forget_upload("items")
    elif token:
        with st.container(border=True):
            _check(project, token)
        return
    if state.status != "idle":
        st.session_state["imported"] = state.status == "done"
        session.pick_batch(None)
    if st.session_state.get("imported"):
        _report(project.imports.all()[0])
    job.forget()


def _check(project: Project, token: str) -> None:
    uploads = session.viewer().home.uploads
    paths, key = uploads.files(token), f"options {token}"
    if key not in st.session_state:
        earlier = remembered_options(project, paths)
        st.session_state.update({key: earlier, f"{key} earlier": earlier})
    options: ReadOptions = st.session_state[key]
    preview = None
    with reporting_errors(), st.spinner("Looking at the files…"):
        preview = _preview(paths, options)
    test = can_import = False
    if preview:
        if preview.problem:
            notice(preview.problem, "error")
        else:
            st.text(f"{paths[0].name} ({preview.format}). Do the first items look right?")
            st.dataframe([_row(item) for item in preview.items], hide_index=True)
        # In one container, so that the corrections below stay open when these come and go.
        with st.container():
            if options == st.session_state[f"{key} earlier"] != ReadOptions():
                notice("The columns are read as you chose for an earlier file.")
            for note in preview.report.notes[:5]:
                notice(note)
        _corrections(preview, key)
        if project.items.counts().labelled and any(item.can_train for item in preview.items):
            test = st.checkbox(
                "Use as a test part",
                help="Hide these labels from the model, to measure it or to give a demonstration.",
            )
        if not preview.problem:
            with reporting_errors():
                _forecast(project, paths, options, test)
            can_import = True
    with st.container(horizontal=True):
        if st.button("Import", type="primary", disabled=not can_import):
            project.job("import").start(
                "import_files",
                upload=str(uploads.folder(token)),
                options=asdict(options),
                test=test,
                person=session.viewer().person,
            )
            st.rerun()
        if st.button("Discard"):
            forget_upload("items")
            project.job("import").forget()
            st.rerun()
        if options != ReadOptions() and st.button("Undo my corrections"):
            st.session_state[key] = ReadOptions()
            st.rerun()


def _forecast(project: Project, paths: list[Path], options: ReadOptions, test: bool) -> None:
    with st.spinner("Comparing with the project…"):
        report, is_whole = trial(project, paths, options, test)
    lines = [
        f"Importing will add {count(report.added, 'item')} ({report.labelled:,} with labels), "
        f"change the labels of {report.completed + report.corrected:,} "
        f"and skip {report.skip_count:,}."
    ]
    if not is_whole:
        lines.insert(0, f"Of the first {count(report.added + report.known, 'item')} alone:")
    if report.known:
        lines.append(f"Already in the project: {count(report.known, 'item')}.")
    if report.new_labels:
        lines.append(f"New to the vocabulary: {count(report.new_labels, 'label')}.")
    notice(" ".join(lines))
    if report.clashes:
        notice(
            f"The project has other content under the IDs of {count(report.clashes, 'item')}, and "
            "would keep both. If this file corrects an earlier import, undo that first on the "
            "History page.",
            "warning",
        )
    if report.skipped:
        _skipped(report)


@st.cache_resource(max_entries=4, show_spinner=False)
def _preview(paths: list[Path], options: ReadOptions) -> Preview:
    return formats.preview(paths, options)


def _row(item: Item) -> dict[str, str]:
    row = {"ID": item.id}
    if item.kind == "text":
        row |= {"Title": snippet(item.title, 45), "Text": snippet(item.text, 55)}
    elif item.features:
        row["Features"] = " ".join(f"{value:.3g}" for value in item.features.values[:8]) + " …"
    return row | {"Labels": describe_labels(item.labels)}


def _corrections(preview: Preview, key: str) -> None:
    """Each widget starts from the guess, and a change is kept as the user's own choice."""
    used, columns = preview.options, preview.columns

    def widget(show: Any, name: str, label: str, *arguments: Any, **more: Any) -> None:
        widget_key = f"{key} {name} {getattr(used, name)}"

        def keep() -> None:
            value = st.session_state[widget_key]
            value = tuple(value) if isinstance(value, list) else "" if value == _NONE else value
            try:
                st.session_state[key] = replace(st.session_state[key], **{name: value})
            except InputError as error:
                st.session_state[f"{key} refused"] = str(error)
                del st.session_state[widget_key]

        show(label, *arguments, key=widget_key, on_change=keep, **more)

    def menu(name: str, label: str, choices: list[str]) -> None:
        now = getattr(used, name)
        widget(st.selectbox, name, label, choices, choices.index(now) if now in choices else 0)

    def several(name: str, label: str) -> None:
        now = [column for column in getattr(used, name) or () if column in columns]
        widget(st.multiselect, name, label, columns, now)

    with st.expander("Correct how it is read", expanded=bool(preview.problem)):
        left, right = st.columns(2)
        with left:
            if len(preview.choices.get("sheet", ())) > 1:
                menu("sheet", "Sheet", preview.choices["sheet"])
            if columns:
                menu("id_column", "ID column", [_NONE, *columns])
                menu("title_column", "Title column", [_NONE, *columns])
                several("text_columns", "Text columns")
            if schemes := preview.choices.get("marc_scheme"):
                menu("marc_scheme", "Subject scheme", schemes)
                widget(st.checkbox, "main_terms", "Main terms, not whole headings", used.main_terms)
            if used.folder_labels is not None:
                widget(st.checkbox, "folder_labels", "Folder names are labels", used.folder_labels)
        with right:
            if columns:
                several("label_columns", "Label column, or one yes/no column for each label")
                separator = used.label_separator or ""
                widget(st.text_input, "label_separator", "Between labels in a cell", separator)
                several("feature_columns", "Numeric feature columns, used instead of text")
        widget(
            st.text_input, "encoding", "Text encoding, if letters look wrong", used.encoding or ""
        )
        if refused := st.session_state.pop(f"{key} refused", None):
            notice(refused, "error")


def _report(report: ImportReport) -> None:
    notice(f"{report.name}: {report.summary}", "warning" if report.skipped else "success")
    details(report)


def details(report: ImportReport) -> None:
    if report.skipped:
        _skipped(report)
    if report.notes:
        st.dataframe({"Notes": report.notes}, hide_index=True)


def _skipped(report: ImportReport) -> None:
    rows = [{"Skipped": where, "Reason": why} for where, why in report.skipped]
    st.dataframe(rows, hide_index=True)
