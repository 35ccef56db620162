"""Which folders count as one project."""

import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from indexing.archive.paths import ArchivePaths
from indexing.projects import ProjectMap, record_projects

NOW = datetime(2026, 12, 16, tzinfo=UTC)


@pytest.fixture
def paths(tmp_path):
    paths = ArchivePaths(str(tmp_path / "data"))
    paths.prepare()
    return paths


def git(folder, *args):
    identity = ["-c", "user.name=Made Up", "-c", "user.email=made-up@example.org"]
    subprocess.run(
        ["git", "-C", folder, *identity, *map(str, args)], check=True, capture_output=True
    )


def repository(folder, origin=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"{folder} {origin}")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def same(paths, one, other):
    forward = ProjectMap(paths).same_as(str(one))(str(other))
    assert ProjectMap(paths).same_as(str(other))(str(one)) == forward
    return forward


def test_a_worktree_belongs_to_its_repository_even_after_its_removal(paths, home):
    shop, pay = repository(home / "shop"), home / "shop-pay"
    git(shop, "worktree", "add", pay)
    assert same(paths, shop, pay)
    record_projects(paths, [str(pay)], NOW)
    git(shop, "worktree", "remove", pay)
    assert same(paths, shop, pay)
    assert ProjectMap(paths).root(str(pay)) == str(shop)


def test_links_and_subfolders_belong_but_neighbours_do_not(paths, home):
    shop, blog = repository(home / "shop"), repository(home / "blog")
    (home / "link").symlink_to(shop)
    assert same(paths, shop, home / "link")
    assert same(paths, shop, shop / "src" / "deleted")
    assert not same(paths, shop, blog)
    assert not same(paths, shop, home)


@pytest.mark.parametrize("make", [repository, lambda folder: folder.mkdir() or folder])
def test_a_moved_folder_keeps_its_project(paths, home, make):
    old, new = make(home / "shop"), home / "work" / "shop"
    record_projects(paths, [str(old)], NOW)
    new.parent.mkdir()
    old.rename(new)
    assert same(paths, old, new)
    record_projects(paths, [str(new)], NOW + timedelta(days=1))
    assert ProjectMap(paths).root(str(old)) == str(new)


def test_clones_match_by_origin_and_its_password_is_not_stored(paths, home):
    there = repository(home / "laptop" / "store", "https://me:hunter2@example.org/Team/shop.git")
    record_projects(paths, [str(there)], NOW)
    shutil.rmtree(there)
    assert same(paths, there, repository(home / "shop", "git@example.org:team/shop"))
    assert same(paths, there, repository(home / "b", "ssh://git@example.org:22/team/shop.git/"))
    assert not same(paths, there, repository(home / "c", "git@example.org:other/shop"))
    with open(f"{paths.journals}/projects.jsonl") as journal:
        assert "hunter2" not in journal.read()


def test_a_reused_folder_does_not_join_two_repositories(paths, home):
    first = repository(home / "a", "git@example.org:team/a")
    second = repository(home / "b", "git@example.org:team/b")
    for day, name in enumerate("ab"):
        scratch = repository(home / "scratch", f"git@example.org:team/{name}")
        record_projects(paths, [str(scratch)], NOW + timedelta(days=day))
        shutil.rmtree(scratch)
    assert same(paths, scratch, second)
    assert not same(paths, first, second)


def test_an_unchanged_folder_is_recorded_once(paths, home):
    shop = repository(home / "shop")
    for _ in range(3):
        record_projects(paths, [str(shop), "/no/such/folder", "relative"], NOW)
    with open(f"{paths.journals}/projects.jsonl") as journal:
        assert len(journal.readlines()) == 1
