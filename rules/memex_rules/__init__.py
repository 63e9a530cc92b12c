"""What memex knows about other programs, as TOML: one folder for each kind of rule."""

from memex_rules.files import RuleError, RuleFile, load_files

__all__ = ["RuleError", "RuleFile", "load_files"]
