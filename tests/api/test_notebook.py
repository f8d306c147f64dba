"""The display of results in a real Jupyter kernel."""

import os
import sys
from html import unescape

import pytest

DAY = "dict(Sky='Sunny', Temp='Warm', Humidity='High', Wind='Weak', Water='Warm', Forecast='Same')"


@pytest.fixture(scope="module")
def display_result(tmp_path_factory):
    """Return a function that runs a cell, and returns the MIME bundle of its result."""
    jupyter_client = pytest.importorskip("jupyter_client")
    directory = tmp_path_factory.mktemp("kernel")
    address = {"transport": "ipc", "ip": str(directory / "k")} if os.name == "posix" else {}
    manager = jupyter_client.KernelManager(
        connection_file=str(directory / "kernel.json"), **address
    )
    manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel", "-f", "{connection_file}"]
    manager.start_kernel(env=os.environ | {"IPYTHONDIR": str(directory)})
    client = manager.client()

    def run_cell(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)
        # IPython reports an exception in a display method as an error output, not in the reply.
        errors = [message["content"] for message in messages if message["msg_type"] == "error"]
        assert (reply["content"]["status"], errors) == ("ok", [])
        results = (m["content"]["data"] for m in messages if m["msg_type"] == "execute_result")
        return next(results, None)

    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        run_cell(f"import satvs; space = satvs.learn(example='enjoysport'); day = {DAY}")
        yield run_cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("code", "expected_text"),
    [
        ("space.classify([day])", "3 of 6"),
        ("space.suggest()", "a yes leaves 3"),
        ("space.member('Wind(Strong)')", "mislabelled rows"),
        ("satvs.compare('a', 'a & b')", "more-general"),
        ("satvs.compare('a', 'a & b', table=True)", "They differ in 1 case"),
        ("satvs.check(example='enjoysport', general='Wind(Strong)')", "accepts row 3"),
        ("satvs.apply(satvs.rules(example='enjoysport'), [day])", "Sunny"),
        ("satvs.trace(example='enjoysport', terms=2)", "5,867"),
    ],
)
def test_result_displays_as_a_table(display_result, code, expected_text):
    markup = display_result(code)["text/html"]
    assert "<table" in markup
    assert expected_text in unescape(markup)


def test_spaces_display_as_pictures_and_hypotheses_as_latex(display_result):
    display_result("unbiased = satvs.learn(example='enjoysport', language='unbiased')")
    for code in ("space", "unbiased"):
        assert "<svg" in display_result(code)["text/html"]
    assert display_result("unbiased.general[0]")["text/latex"].startswith(r"$\lnot")


def test_users_text_stays_text(display_result):
    markup = display_result("satvs.compare('\"<script>\"', 'b', table=True)")["text/html"]
    assert "<script>" not in markup
    assert "&lt;script&gt;" in markup
