"""Threshold rules: from scores to labels."""

from typing import TYPE_CHECKING

from mlrej.utils.registry import Entry, Registry

if TYPE_CHECKING:
    from mlrej.thresholds.rule import Rule


def _entry(target: str, summary: str, **options: object) -> Entry:
    return Entry(f"mlrej.thresholds.{target}", summary, options)


RULES: "Registry[Rule]" = Registry(
    "threshold rule",
    "mlrej.thresholds",
    "mlrej.thresholds.own:adapted",
    {
        "expected-f": _entry("expected:ExpectedF", "The labels that raise the expected F"),
        "fixed": _entry("fixed:Fixed", "Every label that scores above one threshold (SVM_v)"),
        "rcut": _entry("rcut:RCut", "Each item's k best labels"),
        "rcut-c": _entry("rcut:RCut", "RCut, mean label count rounded down", rounding="down"),
        "rcut-a": _entry("rcut:RCut", "RCut, mean label count rounded up", rounding="up"),
        "pcut": _entry("pcut:PCut", "Each label goes to its usual share of the items"),
        "scut-macro": _entry("scut:SCutMacro", "Each label's threshold maximises its own F"),
        "scut-micro": _entry("scut:SCutMicro", "Fan and Lin's cyclic search for micro-F"),
        "scut-fbr": _entry("scut:SCutFBR", "SCut, but cautious with labels whose F is low"),
        "micro-exact": _entry("scut:MicroExact", "The best micro-F; rare labels share a threshold"),
        "metalabeler": _entry("metalabeler:MetaLabeler", "Learns how many labels each item has"),
        "muni-1": _entry("muni:Muni", "Muni 1: the k-th probability", approach=1),
        "muni-2": _entry("muni:Muni", "Muni 2: the weakest true label's probability", approach=2),
        "muni-3": _entry("muni:Muni", "Muni 3: as 2, but no lower than the (k+d)-th", approach=3),
        "muni-4": _entry("muni:Muni", "Muni 4: the mean of 1 and 2", approach=4),
    },
)
