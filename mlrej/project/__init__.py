"""The store: projects, their review queues, jobs and saved models."""

from mlrej.project.batches import Batch, Cut
from mlrej.project.home import Home
from mlrej.project.project import Project

__all__ = ["Batch", "Cut", "Home", "Project"]
