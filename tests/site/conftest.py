from contextlib import ExitStack

import pytest
from support import sites
from support import tangle as tangled
from support.browser import Visit, chromium, hosting


@pytest.fixture(scope="session")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """A folder, and the URL that serves it."""
    folder = tmp_path_factory.mktemp("host")
    with hosting(folder) as url:
        yield folder, url


@pytest.fixture(scope="session")
def story(tmp_path_factory, host):
    return sites.story(tmp_path_factory.mktemp("story"), host[0] / "lib" / "bench")


@pytest.fixture(scope="session")
def hostile(tmp_path_factory, host):
    return sites.hostile(tmp_path_factory.mktemp("hostile"), host[0] / "hostile")


@pytest.fixture(scope="session")
def tangle(tmp_path_factory, host):
    return tangled.tangle(tmp_path_factory.mktemp("tangle"), host[0] / "tangle")


@pytest.fixture
def visit(browser, host):
    """Begins a visit to a site. A console message, or a request outside the site, fails the test."""
    visits = []

    def begin(site, served=False, width=1280, **options):
        context = contexts.enter_context(
            browser.new_context(viewport={"width": width, "height": 900}, **options)
        )
        root = host[1] + site.folder.relative_to(host[0]).as_posix() if served else site.folder.as_uri()
        visits.append(Visit(context, f"{root}/"))
        return visits[-1]

    with ExitStack() as contexts:
        yield begin
    assert [fault for one in visits for fault in one.faults] == []
