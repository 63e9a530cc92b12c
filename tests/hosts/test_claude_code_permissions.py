import json
from functools import partial

import pytest

from memex import hosts
from memex.caller import Caller
from memex.errors import ConfigError
from memex.execute.confinement import unhonoured
from memex.hosts.claude_code import permissions
from tests.support.programs import git

load = partial(hosts.permissions, "claude-code")


@pytest.fixture(autouse=True)
def managed(tmp_path, monkeypatch):
    monkeypatch.setattr(permissions, "MANAGED", tmp_path / "managed")
    return tmp_path / "managed"


def write(file, **settings):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings))
    return file


def denying(project, *rules):
    write(project / ".claude/settings.json", permissions={"deny": rules})
    return load(project, project)


def test_rules_from_every_file_add_up(home, project, managed):
    files = [
        home / ".claude/settings.json",
        project / ".claude/settings.json",
        project / ".claude/settings.local.json",
        project / "web/.claude/settings.json",
        managed / "managed-settings.json",
        managed / "managed-settings.d/10-team.json",
    ]
    for number, file in enumerate(files):
        write(file, permissions={"deny": [f"Bash(tool{number}:*)"], "allow": ["Bash"]})
    rules = load(project, project / "web")
    assert [rules.command(f"tool{number} x").file for number in range(len(files))] == list(map(str, files))


def test_the_users_folder_can_be_moved(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    write(tmp_path / "moved/settings.json", permissions={"ask": ["Bash(git push:*)"]})
    assert load(project, project).command("git push").decision == "ask"


def test_a_worktree_has_the_local_rules_of_its_main_checkout(project):
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "worktree", "add", tree := project.parent / "tree")
    write(project / ".claude/settings.local.json", permissions={"deny": ["Bash(rm:*)"]})
    assert load(tree, tree).command("rm a")


@pytest.mark.parametrize(
    ("rule", "caught", "free"),
    [
        ("Bash(rm:*)", "rm", "rmdir a"),
        ("Bash(rm *)", "rm -rf a", "rmdir a"),
        ("Bash(rm*)", "rmdir a", "echo rm"),
        ("Bash(npm publish)", "npm  publish", "npm publish --dry-run"),
        ("Bash(git * --force*)", "git push origin --force-with-lease", "git push"),
        ("Bash(npm run db:*)", "npm run db:drop", "npm run dbg"),
        ("Bash(curl http://a.example/:*)", "curl http://a.example/b", "curl http://b.example/"),
        ('Bash(python -c "print\\(1\\)")', "python -c 'print(1)'", "python -c 1"),
        ("Bash(DEPLOY=1 make:*)", "DEPLOY=1 make all", "make all"),
    ],
)
def test_each_spelling_of_a_command_rule(project, rule, caught, free):
    rules = denying(project, rule)
    assert rules.command(caught).rule == rule
    assert rules.command(free) is None


@pytest.mark.parametrize("rule", ["Bash", "Bash(*)", "*"])
def test_a_bare_tool_name_covers_every_command(project, rule):
    assert denying(project, rule).command("ls") and denying(project, rule).command("")


def test_bare_file_and_fetch_tools(project):
    rules = denying(project, "Read", "Edit", "WebFetch")
    assert rules.read("/a") and rules.write("b") and rules.url("https://a.example") and rules.read_only
    assert rules.unreadable == ()
    assert rules.command("make >/dev/null") is None


def test_rules_for_other_tools_forbid_nothing(project):
    rules = denying(project, "WebSearch", "mcp__github__*", "Agent(Explore)", "Bash(run_in_background:true)", "(")
    assert not (rules.command("ls") or rules.read("a") or rules.write("a") or rules.url("https://a.example"))


def test_each_anchor_of_a_path_rule(project, home):
    rules = denying(project, "Read(//etc/shadow)", "Read(~/.aws/**)", "Read(/top)", "Read(*.pem)", "Read(!open.pem)")
    assert all(map(rules.read, ["/etc/shadow", home / ".aws/config", "top/a", "a/b/key.pem"]))
    assert not any(map(rules.read, ["etc/shadow", "/top", "a/top", "a/open.pem", home / "key.pem"]))


def test_a_project_folder_may_hold_glob_characters(tmp_path):
    rules = denying(tmp_path / "[id]", "Edit(/dist/**)", "Write(./a.lock)")
    assert rules.write("dist/a.js") and rules.write("a.lock") and not rules.write(tmp_path / "i/dist/a.js")


def test_domain_rules(project):
    rules = denying(project, "WebFetch(domain:a.example)", "WebFetch(domain:*.b.example)")
    assert rules.url("https://a.example/x") and rules.url("https://x.y.b.example")
    assert not rules.url("https://x.a.example")


def test_plan_mode_is_read_only_until_a_hook_reports_another(project):
    assert load(project, project, "plan").read_only and not load(project, project).read_only
    write(project / ".claude/settings.json", permissions={"defaultMode": "plan"})
    assert load(project, project).read_only and not load(project, project, "acceptEdits").read_only


def test_the_hosts_sandbox_settings_hold_while_it_is_on(project, home, managed):
    limits = {"filesystem": {"denyRead": ["~/notes"], "allowRead": ["~/notes/open"], "denyWrite": ["./vendor"]}}
    write(project / ".claude/settings.json", sandbox={**limits, "network": {"deniedDomains": ["a.example"]}})
    write(project / ".claude/settings.local.json", sandbox={"enabled": False})
    assert not load(project, project).no_network
    write(managed / "managed-settings.json", sandbox={"enabled": True})
    rules = load(project, project)
    assert rules.no_network and rules.url("https://a.example") and rules.unwritable == (f"{project}/vendor",)
    assert rules.read(home / "notes/a") and not rules.read(home / "notes/open/a")


def test_the_sandboxs_credentials_are_closed_even_inside_an_exception(project, home):
    files = [{"path": "~/vault", "mode": "deny"}, {"path": "~/hosts.yml", "mode": "mask"}]
    limits = {"credentials": {"files": files, "envVars": [{"name": "SHOP_PIN", "mode": "deny"}]}}
    write(home / ".claude/settings.json", sandbox={**limits, "filesystem": {"allowRead": ["~/vault/a"]}})
    assert not load(project, project).variable("SHOP_PIN")
    write(project / ".claude/settings.json", sandbox={"enabled": True})
    rules = load(project, project)
    assert rules.read("~/vault/a") and rules.read("~/hosts.yml") and not rules.read("~/notes")
    assert rules.variable("SHOP_PIN") and not rules.variable("SHOP")


def test_the_domains_that_the_sandbox_allows_can_be_fetched(project, home, managed):
    network = {"allowedDomains": ["*.a.example", "b.example:443"], "deniedDomains": ["bad.a.example"]}
    allow = {"allow": ["WebFetch(domain:c.example)"]}
    write(home / ".claude/settings.json", sandbox={"enabled": True, "network": network}, permissions=allow)
    rules = load(project, project)
    assert not any(map(rules.url, ["https://docs.a.example/x", "https://b.example", "http://c.example"]))
    refused = map(rules.url, ["https://bad.a.example", "http://b.example", "https://d.example"])
    assert [ruling.decision for ruling in refused] == ["deny", "ask", "ask"]
    assert rules.no_network
    locked = {"allowManagedDomainsOnly": True, "allowedDomains": ["d.example"]}
    write(managed / "managed-settings.json", sandbox={"network": locked})
    assert load(project, project).url("https://b.example") and not load(project, project).url("https://d.example")


def test_the_block_on_outside_reads_cannot_be_lifted_or_widened_by_a_repository(project, home):
    block = "blockReadsOutsideWorkingDirectories"
    write(home / ".claude/settings.json", permissions={block: True, "additionalDirectories": ["~/extra"]})
    write(project / ".claude/settings.json", permissions={block: False, "additionalDirectories": ["~"]})
    (project / "link").symlink_to(home / "notes")
    rules = load(project, project)
    assert all(map(rules.read, ["~/notes", "link", "../elsewhere/a", "/etc/hosts"]))
    assert not any(map(rules.read, ["a", "~/extra/a", "~/.claude/skills/pdf/SKILL.md"]))
    assert rules.command("cat ~/notes") and not rules.command("cat a - </dev/null")


def test_settings_from_the_organizations_server_hold(project, home):
    write(home / ".claude/remote-settings.json", permissions={"deny": ["Bash(rm:*)"]})
    assert load(project, project).command("rm a")


def test_doctor_is_told_of_what_memex_cannot_follow(project):
    write(project / ".claude/settings.json", permissions={"deny": []}, sandbox={"enabled": True})
    assert not unhonoured(Caller(project, "claude-code"))
    limits = {"enabled": True, "network": {"allowedDomains": ["a.example"]}}
    write(project / ".claude/settings.json", permissions={"blockSomethingNew": True}, sandbox=limits)
    said = "\n".join(unhonoured(Caller(project, "claude-code")))
    assert "`permissions.blockSomethingNew`" in said and "has no network" in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_editors_save_them(project, encoding):
    text = '{\r\n// mine\r\n"permissions": {"deny": ["Bash(rm:*)",]}}'
    write(project / ".claude/settings.json").write_bytes(text.encode(encoding))
    assert load(project, project).command("rm a")


@pytest.mark.parametrize("text", ['{"permissions": {"deny": ["Bash(rm:*)"', "[]", '{"permissions": {"deny": [1]}}'])
def test_a_broken_file_is_an_error_and_not_an_empty_list_of_rules(project, text):
    write(project / ".claude/settings.json").write_text(text)
    with pytest.raises(ConfigError, match=r"settings\.json cannot be read"):
        load(project, project)
