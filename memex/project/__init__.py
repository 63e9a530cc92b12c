"""Which project a folder belongs to."""

from memex.project.registry import Project, find_project, known_projects, link
from memex.project.repository import holds_home, locate

__all__ = ["Project", "find_project", "holds_home", "known_projects", "link", "locate"]
