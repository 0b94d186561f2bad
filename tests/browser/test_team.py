"""A team behind the documented nginx set-up, and a public demo."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from mlrej.project import Home
from mlrej.project.tags import Answer, NewAnswers, NewTag
from mlrej.project.workflows import team
from mlrej_ui.paths import ROOT
from mlrej_ui.server.people import People
from testkit import corpus, journey
from testkit.harness import Server, free_port, watched_page
from testkit.journey import click, project_menu, settle, visit
from tests.browser.reviewing import double_click, open_tag_page, queued, under_review, until

NGINX = shutil.which("nginx")
needs_nginx = pytest.mark.skipif(
    not (NGINX and shutil.which("openssl")), reason="nginx or openssl is not installed"
)


@contextmanager
def nginx(folder, port, block):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log {folder}/access.log; {temporary} {block} }}"
    )
    with subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
            yield
        finally:
            process.kill()


@contextmanager
def documented_proxy(folder):
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout library.key -out library.crt"
    )
    subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    url = f"https://127.0.0.1:{(port := free_port())}/labels"
    with Server(folder / "home", "--url", url) as server:
        block = re.search("```nginx(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)[1]
        ours = {"443": f"127.0.0.1:{port}", "8501": str(server.port), "/etc/ssl": str(folder)}
        with nginx(folder, port, re.sub("|".join(ours), lambda found: ours[found[0]], block)):
            yield url


def tab(page, name):
    settle(page)
    page.get_by_role("tab", name=name, exact=True).click()


@needs_nginx
def test_a_team_works_behind_https_under_a_sub_path(browser, tmp_path):
    project = under_review(Home(tmp_path / "home"))
    token = People(tmp_path / "home").invite("Manager", "manager")
    with (
        documented_proxy(tmp_path) as url,
        watched_page(browser, ignore_https_errors=True) as manager,
        watched_page(browser, ignore_https_errors=True) as tagger,
    ):
        manager.goto(f"{url}/join#{token}")
        click(manager, "Open", exact=True)
        manager.get_by_role("button", name="Add files").wait_for()
        settle(manager)
        rows = corpus.records(5, seed=9, labelled=False)
        journey.upload(manager, corpus.write(tmp_path / "more.jsonl", rows))
        assert all(cookie["secure"] for cookie in manager.context.cookies() if cookie["httpOnly"])
        visit(manager, "Team")
        manager.get_by_label("Name").fill("Tagger")
        click(manager, "Make the link")
        link = manager.get_by_test_id("stCode").inner_text().strip()

        tagger.goto(f"{url}/tag")
        tagger.get_by_text("Sign in to mlrej").wait_for()
        tagger.goto(link)
        journey.tag(tagger, 2)
        [first, _] = project.tags.recent("Tagger")
        assert tagger.get_by_test_id("stTopNavLink").all_inner_texts() == ["Projects", "Tag"]
        tagger.goto(f"{url}/export?project={project.id}")
        expect(tagger.locator(".heading h1")).to_have_text("Projects")

        project.tags.save(NewTag("offline", first.item, corpus.LABELS), "Other")
        project.flags.add("flag", first.item, "Please look", "Tagger")
        tab(manager, "Agreement")
        manager.get_by_role("slider").press("ArrowRight")
        until(manager, lambda: project.queue.overlap == 0.05)
        tab(manager, "Disagreements")
        manager.get_by_role("button", name="Use these").last.click()
        manager.get_by_text("Nobody's tags or answers differ").wait_for()
        [settled] = project.tags.standing()[first.item]
        assert (settled.person, list(settled.labels)) == ("Manager", corpus.LABELS)
        tab(manager, "Flags")
        manager.get_by_text("Tagger: Please look").wait_for()
        click(manager, "Dealt with")
        manager.get_by_text("No item is flagged").wait_for()

        tab(manager, "People")
        click(manager, "Revoke")
        tagger.get_by_text("Sign in to mlrej").wait_for()
        tagger.goto(link)
        tagger.get_by_text("not valid any more").wait_for()
        assert len(journey.export(manager)) == project.items.counts().items
        click(manager, "Sign out")
        manager.get_by_text("Sign in to mlrej").wait_for()
    assert token not in (tmp_path / "access.log").read_text()


def test_a_managers_clicks_act_once_and_on_what_was_shown(page, tmp_path):
    project, people = under_review(Home(tmp_path)), People(tmp_path)
    token, rows = people.invite("Manager", "manager"), sorted(queued(project))

    def button(name):
        settle(page)
        return page.get_by_role("button", name=name).first

    def disagree(row):
        project.tags.save(NewTag(f"a{row}", row, ["art"]), "Anna")
        project.tags.save(NewTag(f"b{row}", row, ["birds"]), "Ben")

    with Server(tmp_path, "--url", "http://127.0.0.1:{port}") as server:
        page.goto(f"{server.url}/join#{token}")
        click(page, "Open", exact=True)
        visit(page, "Team")
        tab(page, "Disagreements")
        page.get_by_text("Nobody's tags or answers differ").wait_for()
        for row in rows[1:4]:
            disagree(row)
        for person, yes in (("Anna", True), ("Ben", False)):
            project.questions.save(NewAnswers(person, "art", [Answer(rows[4], yes, True)]), person)
        page.get_by_text("Waiting for you: 4 disagreements.").wait_for()
        page.get_by_text("Disagreement 1 of 4").wait_for()
        disagree(rows[0])
        for pause in (0, 300):
            double_click(page, button("Use these"), pause)
        assert [each.item for each in team.settlements(project)] == [rows[2], rows[1]]
        button("Next").click()
        button("Settle as no").click()
        until(page, lambda: not team.clashes(project))
        assert not project.questions.answers()[rows[4]]["art"].yes

        for n in range(4):
            project.flags.add(f"flag {n}", rows[0], "Look", "Anna")
        tab(page, "Flags")
        for pause in (0, 300):
            double_click(page, button("Dealt with"), pause)
        assert [each.operation for each in project.flags.open()] == ["flag 1", "flag 0"]

        tab(page, "People")
        for name, pause in (("ben", 0), ("anna", 300)):
            page.get_by_label("Name").fill(name)
            double_click(page, button("Make the link"), pause)
            settle(page)
            link = page.get_by_test_id("stCode").inner_text().strip()
            assert people.find(link.split("#")[1]).name == name.title()
            assert not page.locator(".notice.error").count()
        page.goto(link)
        click(page, "Stay signed in as Manager")
        page.get_by_role("link", name="Team").wait_for()
        open_tag_page(page, server, project)
        page.route("**/sync", lambda route: route.abort())
        assert project.db.column("SELECT DISTINCT person FROM leases") == ["Manager"]
        page.request.post(f"{server.url}/api/leave")
        assert not project.db.column("SELECT person FROM leases")


@needs_nginx
def test_a_bare_proxy_does_not_publish_a_private_server(server, tmp_path):
    port = free_port()
    block = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {server.url}; }} }}"
    with nginx(tmp_path, port, block):
        answer = httpx.get(f"http://127.0.0.1:{port}/v1/projects")
    assert answer.status_code == 403
    assert "--url" in answer.text


def test_one_person_sees_no_team(page, server):
    page.goto(server.url)
    page.get_by_label("Project name").wait_for()
    settle(page)
    assert not page.get_by_text(re.compile("Team|Sign (in|out)")).count()


def test_each_visitor_of_a_demo_has_a_private_copy(browser, tmp_path):
    real = Home(tmp_path).create("Real")
    with (
        Server(tmp_path, "--demo") as server,
        watched_page(browser) as one,
        watched_page(browser) as other,
    ):
        one.goto(f"{server.url}/?project={real.id}")
        double_click(one, one.get_by_role("button", name="Sample catalogue"), 30)
        expect(project_menu(one)).to_have_value("Sample catalogue")
        copy = one.url.split("project=")[1]
        assert len(list(tmp_path.glob("demo/*/*/projects/[!.]*"))) == 1
        other.goto(one.url)
        other.get_by_text("Try a sample").wait_for()
        settle(other)
        assert not other.get_by_text("Your projects").count()
        for page, project, status in ((one, copy, 200), (other, copy, 400), (one, real.id, 400)):
            assert (
                page.request.get(f"{server.url}/api/projects/{project}/vocabulary").status == status
            )
        assert one.request.put(f"{server.url}/api/uploads/{'a' * 16}?name=a").status == 403
        server.process.terminate()
        server.process.wait()
    assert [each.id for each in Home(tmp_path).listing().projects] == [real.id]
    assert not list(tmp_path.glob("demo/*/"))
