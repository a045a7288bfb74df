import pytest
from playwright.sync_api import expect

from tests.service.served import Served
from tests.service.stand_in import StandIn

PHONE = {"viewport": {"width": 360, "height": 560}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def serve(tmp_path):
    """The service on the simulator, by a known map. It is killed if the test leaves it running."""
    started = []

    def start(*flags, scenario="paper-single-step", at_first=()):
        usual = ("--sim", "--world", "w.json", "--known-map", "--pace", "fast", "--time-scale", 5)
        started.append(Served(tmp_path, scenario, *usual, *flags, at_first=at_first))
        return started[-1]

    yield start
    for served in started:
        served.process.kill()
        served.process.wait()


@pytest.fixture
def stand_in(tmp_path):
    started = StandIn(tmp_path)
    yield started
    started.end()


@pytest.fixture
def visit(browser):
    """A page must raise no error, and fetch nothing from anywhere else. It is as old as iOS 15."""
    contexts, complaints = [], []
    expect.set_options(timeout=60_000)

    def open_page(link, size=PHONE, beside=None):
        if beside is None:
            contexts.append(browser.new_context(**size))
        page = (beside.context if beside else contexts[-1]).new_page()
        own = link.partition("#")[0], "blob:", "data:"
        page.add_init_script("delete AbortSignal.timeout")
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: complaints.append(dialog.message))
        page.on("request", lambda it: it.url.startswith(own) or complaints.append(it.url))
        page.goto(link)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not complaints
