"""What memex knows about other programs, as TOML: one folder for each kind of rule."""

from memex_rules.files import VERSION, RuleError, RuleFile, load_files, rule_paths

__all__ = ["VERSION", "RuleError", "RuleFile", "load_files", "rule_paths"]
