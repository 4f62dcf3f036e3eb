"""Ordinary work with popular packages that ship no tests. `make ecosystem` runs this under pytest."""

import io
import threading
from urllib.request import ProxyHandler, build_opener

import pytest


def test_jinja2_inherits_escapes_and_points_at_errors():
    import jinja2

    pages = {"base": "<p>{% block b %}{% endblock %}</p>", "broken": "\n{{ 1 / 0 }}"}
    pages["page"] = "{% extends 'base' %}{% block b %}{{ items | sort | join(', ') }}{% endblock %}"
    site = jinja2.Environment(loader=jinja2.DictLoader(pages), autoescape=True)
    assert site.get_template("page").render(items=["b", "<a>"]) == "<p>&lt;a&gt;, b</p>"
    with pytest.raises(ZeroDivisionError) as caught:
        site.get_template("broken").render()
    assert caught.tb is not None and caught.traceback[-1].lineno + 1 == 2


def test_every_pygments_lexer_keeps_the_text():
    from pygments import lexers

    text = 'x = f(1, "a") # b\n'
    for name in ["python", "c", "rust", "javascript", "ruby", "bash", "yaml", "sql", "haskell"]:
        assert "".join(value for _, value in lexers.get_lexer_by_name(name).get_tokens(text)) == text


def test_rich_shows_markdown_and_a_traceback_with_locals():
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(file=io.StringIO(), width=100)
    console.print(Markdown("* one\n* **two**"))
    try:
        divisor = 0
        1 / divisor
    except ZeroDivisionError:
        console.print_exception(show_locals=True)
    shown = console.file.getvalue()
    assert "• two" in shown and "divisor = 0" in shown and "1 / divisor" in shown


def test_click_parses_and_prompts():
    import click
    from click.testing import CliRunner

    @click.command()
    @click.option("--times", default=1)
    @click.option("--name", prompt=True)
    def greet(times, name):
        click.echo(name * times)

    assert CliRunner().invoke(greet, ["--times", "2"], input="é\n").output == "Name: é\néé\n"
    assert CliRunner().invoke(greet, ["--times", "x"]).exit_code == 2


def test_attrs_makes_slotted_classes():
    import attrs

    @attrs.frozen(order=True)
    class Point:
        x: int = attrs.field(converter=int)

        def __str__(self):
            return super().__str__().lower()

    assert str(max(Point("3"), Point(2))) == "point(x=3)"
    assert not hasattr(Point(1), "__dict__")


def test_flask_serves_json_on_loopback():
    import flask
    from werkzeug.serving import make_server

    app = flask.Flask("squares")
    app.get("/<int:n>")(lambda n: {"square": n * n})
    server = make_server("127.0.0.1", 0, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    try:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{server.port}/12") as response:
            assert response.read() == b'{"square":144}\n'
    finally:
        server.shutdown()
        thread.join()


def test_sympy_solves_and_integrates():
    import sympy

    x = sympy.Symbol("x")
    assert sympy.solve(x**2 - 5 * x + 6) == [2, 3]
    assert sympy.integrate(x * sympy.exp(-x), (x, 0, sympy.oo)) == 1
