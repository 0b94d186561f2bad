"""Removing what a killed or cancelled job left half made."""

import shutil

from mlrej.project.store.store import Store
from mlrej.utils.atomic import PARTIAL
from mlrej.utils.temporary_files import sweep


def clean_up(store: Store, job: str) -> None:
    """The caller holds the lock of this kind of job."""
    folder = store.folder
    sweep(folder, ".")
    if job == "import":
        with store.staging.alone():
            kept = store.items.photos()
            for path in folder.glob("images/*/*"):
                if path.name not in kept:
                    path.unlink()
    elif job == "train":
        store.models.sweep()
        for path in store.models.folder.glob(f"*/{PARTIAL}"):
            if store.models.has_folder(path.parent.name):
                path.unlink(missing_ok=True)
    elif job == "export":
        for path in list((folder / "exports").glob(PARTIAL)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
