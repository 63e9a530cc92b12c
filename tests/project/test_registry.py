import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex.project import find_project, link
from memex.project.repository import marks_of, normalise_remote
from tests.support.memory import commit, repository, tree
from tests.support.programs import git


@pytest.fixture
def top(home):
    return home.parent


def identity(folder):
    return find_project(folder).id


def with_remote(folder, url="https://example.com/team/app.git"):
    git(repository(folder), "remote", "add", "origin", url)
    return folder


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/Team/App.git",
        "https://user:p%40ss@example.com/team/app/",
        "http://www.example.com:8080/team/app.git/",
        "git@example.com:team/app.git",
        "example.com:/team/app",
        "ssh://git@ssh.example.com:443/team/app.git",
        "git+ssh://git@EXAMPLE.com/team/app.GIT",
    ],
)
def test_every_spelling_of_a_remote_is_one(url):
    assert normalise_remote(url) == "example.com/team/app"


def test_azure_spells_ssh_and_https_differently():
    over_ssh = normalise_remote("git@ssh.dev.azure.com:v3/org/team/app")
    assert over_ssh == normalise_remote("https://org@dev.azure.com/org/team/_git/app") == "dev.azure.com/org/team/app"


@pytest.mark.parametrize("url", ["/srv/app.git", "../app", "file:///srv/app.git", "./a:b"])
def test_a_local_path_is_no_network_remote(url):
    assert normalise_remote(url) is None


def test_worktrees_subfolders_and_links_are_one_project(project, top):
    commit(project, "First")
    git(project, "worktree", "add", top / "second")
    (project / "src").mkdir()
    (top / "link").symlink_to(project)
    assert len({identity(folder) for folder in (project, project / "src", top / "second", top / "link")}) == 1
    assert find_project(top / "second").root == top / "second"


@pytest.mark.parametrize("clone_first", [False, True])
def test_a_local_clone_and_its_clone_are_the_same_project(project, top, clone_first):
    commit(project, "First")
    git(top, "clone", "project", "b")
    git(top, "clone", f"file://{top}/b", "c")
    folders = [project, top / "b", top / "c"]
    assert len({identity(folder) for folder in folders[:: -1 if clone_first else 1]}) == 1


def test_clones_of_a_remote_are_one_project_with_the_same_id_on_every_machine(top, monkeypatch):
    first = identity(with_remote(top / "a"))
    assert identity(with_remote(top / "b", "git@example.com:team/app")) == first
    monkeypatch.setenv("MEMEX_HOME", str(top / "other-machine"))
    assert identity(top / "b") == first


def test_a_config_edited_by_hand_still_gives_the_remote(top):
    with open(repository(top / "b") / ".git/config", "a", newline="") as config:
        config.write('[Remote "origin"]\r\n  pushurl = x:y\r\n  URL=git@example.com:team/app.git  # ours\r\n')
    assert identity(top / "b") == identity(with_remote(top / "a"))


def test_folders_that_share_a_name_are_two_projects(top):
    for name in ("c", "d"):
        (top / name / "app").mkdir(parents=True)
    folders = [repository(top / "a/app"), repository(top / "b/app"), top / "c/app", top / "d/app"]
    assert len(set(map(identity, folders))) == 4


def test_a_repository_inside_another_is_its_own_project(project):
    assert identity(repository(project / "vendor/lib")) != identity(project)


def test_the_id_survives_git_init_a_move_and_gaining_a_remote(top):
    (top / "a").mkdir()
    first = identity(top / "a")
    git(top / "a", "init")
    assert identity(top / "a") == first
    (top / "a").rename(top / "b")
    assert identity(top / "b") == first
    git(top / "b", "remote", "add", "origin", "git@example.com:team/app.git")
    assert identity(top / "b") == identity(with_remote(top / "clone")) == first
    (top / "a").mkdir()
    assert identity(top / "a") != first


def test_the_id_survives_a_move_to_another_disk(project, top):
    first = identity(project)
    shutil.copytree(project, top / "moved")
    shutil.rmtree(project)
    assert identity(top / "moved") == first


def test_a_new_repository_where_one_stood_is_another_project(project, top):
    first = identity(project)
    project.rename(top / "moved")
    assert identity(repository(project)) != first
    assert identity(top / "moved") == first


def test_a_fresh_clone_in_the_same_place_goes_by_its_remote(top):
    first = identity(with_remote(top / "a"))
    shutil.rmtree(top / "a")
    assert identity(with_remote(top / "a")) == first
    shutil.rmtree(top / "a")
    assert identity(with_remote(top / "a", "https://example.com/team/other")) != first


def test_a_link_corrects_one_clone_and_follows_it(top, data):
    shared = identity(with_remote(top / "a"))
    link(with_remote(top / "b"), "parted")
    (top / "b").rename(top / "c")
    assert [identity(top / "c"), identity(top / "a"), identity(with_remote(top / "b"))] == ["parted", shared, shared]


def test_finding_a_known_project_writes_nothing(project, data):
    before = tree(project)
    identity(project)
    registry = (data / "projects.json").stat()
    identity(project)
    assert (data / "projects.json").stat().st_ino == registry.st_ino
    assert tree(project) == before


@pytest.mark.parametrize("damage", ["", "[1]", '{"marks": []}', "{"])
def test_a_damaged_registry_gives_the_same_id_again(project, data, damage):
    first = identity(project)
    (data / "projects.json").write_text(damage)
    assert identity(project) == first


def test_a_data_folder_that_cannot_be_made_still_gives_a_steady_id(project, top, monkeypatch):
    (top / "file").touch()
    monkeypatch.setenv("MEMEX_HOME", str(top / "file/data"))
    assert identity(project) == identity(project)


def test_parallel_first_calls_agree(project):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(identity, [project] * 8))) == 1


def test_a_repository_in_the_home_folder_is_no_project(home):
    git(home, "init")
    for name in ("a", "b"):
        (home / "clients" / name).mkdir(parents=True)
    first, second = find_project(home / "clients/a"), find_project(home / "clients/b")
    assert (first.root, first.git_dir, first.is_known) == (home / "clients/a", None, True)
    assert len({first.id, second.id, identity(home)}) == 3
    assert find_project(repository(home / "app")).git_dir == home / "app/.git"


def test_the_home_folder_and_those_above_it_are_not_known_projects(home, top):
    (top / "link").symlink_to(home)
    assert [find_project(folder).is_known for folder in (home, top / "link", top, top.parents[-1])] == [False] * 4


TEMPLATE = "https://example.com/templates/starter"


def move_to(folder, name):
    git(folder, "remote", "set-url", "origin", f"https://example.com/{name}/shop")


@pytest.mark.parametrize("order", [1, -1])
def test_clones_of_a_template_part_when_their_remotes_differ(top, order):
    clones = [with_remote(top / name, TEMPLATE) for name in ("acme", "globex")]
    (shared,) = set(map(identity, clones))
    for clone in clones:
        move_to(clone, clone.name)
    ids = {clone.name: identity(clone) for clone in clones[::order]}
    assert ids["acme"] == shared != ids["globex"]
    assert identity(with_remote(top / "again", "https://example.com/globex/shop")) == ids["globex"]


@pytest.mark.parametrize("change_is_seen", [True, False])
def test_a_later_clone_of_the_template_starts_afresh(top, change_is_seen):
    first = identity(with_remote(top / "acme", TEMPLATE))
    move_to(top / "acme", "acme")
    if change_is_seen:
        identity(top / "acme")
    later = identity(with_remote(top / "globex", TEMPLATE))
    assert identity(top / "acme") == first != later == identity(top / "globex")


def test_the_clone_that_keeps_its_remote_keeps_the_project(top):
    (shared,) = {identity(with_remote(top / name, TEMPLATE)) for name in ("leaves", "stays")}
    git(top / "leaves", "remote", "remove", "origin")
    assert identity(top / "leaves") != shared == identity(top / "stays")


def test_a_clone_of_a_local_template_parts_from_it(project, top):
    commit(project, "First")
    git(top, "clone", "project", "acme")
    (shared,) = {identity(project), identity(top / "acme")}
    move_to(top / "acme", "acme")
    assert identity(top / "acme") != shared == identity(project)


def test_a_remote_that_is_renamed_in_every_clone_keeps_the_project(top):
    clones = [with_remote(top / name) for name in "ab"]
    (shared,) = set(map(identity, clones))
    for clone in clones:
        move_to(clone, "renamed")
    assert set(map(identity, clones)) == {shared}


def test_linked_clones_stay_together_whatever_their_remotes(top):
    shared = identity(with_remote(top / "a"))
    link(with_remote(top / "fork", TEMPLATE), shared)
    move_to(top / "fork", "fork")
    assert identity(top / "a") == identity(top / "fork") == shared


def test_a_folder_outside_git_keeps_its_id_when_renamed_and_gives_it_to_no_other(top):
    (top / "a").mkdir()
    first = identity(top / "a")
    if not marks_of(top / "a", None).inode:
        pytest.skip("this file system keeps no generation numbers")
    (top / "a").rename(top / "b")
    assert identity(top / "b") == first
    (top / "b").rmdir()
    for name in "ca":
        (top / name).mkdir()
        assert identity(top / name) != first
