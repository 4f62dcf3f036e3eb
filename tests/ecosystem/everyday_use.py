"""Ordinary work with popular packages that ship no tests. `make ecosystem` runs this under pytest."""

import io
import json
import os
import platform
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPSServer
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


def write_wheel(folder, name, tag, module):
    files = {
        f"{name}.py": module,
        f"{name}-1.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{name}-1.dist-info/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
        f"{name}-1.dist-info/RECORD": "",
    }
    (folder / name).mkdir()
    with zipfile.ZipFile(folder / name / f"{name}-1-{tag}.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


def test_pip_installs_from_a_folder_and_over_https(tmp_path):
    for name in "near", "far":
        write_wheel(tmp_path, name, "py3-none-any", "def main(): print(__name__)")
    write_wheel(tmp_path, "native", f"cp314-abi3-linux_{platform.machine()}", "")
    certificate = tmp_path / "loopback.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=index -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", tmp_path / "key", "-out", certificate], check=True
    )
    environment = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_RETRIES": "0",
    }
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], env=environment, check=True)

    def installs(*arguments):
        return subprocess.call([tmp_path / "env/bin/pip", "install", *arguments], env=environment) == 0

    assert installs("--no-index", "--find-links", tmp_path / "near", "near")
    assert installs("--no-index", "--find-links", tmp_path / "native", "native") == (
        sys.implementation.name == "cpython"
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPSServer(
        ("127.0.0.1", 0), handler, certfile=certificate, keyfile=tmp_path / "key"
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        index = f"--index-url=https://127.0.0.1:{server.server_port}"
        assert not installs(index, "far")
        assert installs(index, "--cert", certificate, "far")
        server.shutdown()
    for name in "near", "far":
        assert subprocess.check_output([tmp_path / "env/bin" / name], text=True) == name + "\n"


MEASURED = """\
import asyncio

def numbers():
    for number in range(3):
        yield number

async def main():
    for number in numbers():
        if number > 5:
            print(number)
        elif number:
            await asyncio.sleep(0)
    try:
        return 1 / number
    except ZeroDivisionError:
        return 0

asyncio.run(main())
"""


@pytest.mark.parametrize("core", ["sysmon", "pytrace"])
def test_coverage_finds_the_lines_and_branches_that_did_not_run(tmp_path, core):
    (tmp_path / "measured.py").write_text(MEASURED)
    for command in ["run", "--branch", "measured.py"], ["json"]:
        environment = os.environ | {"COVERAGE_CORE": core}
        subprocess.run(
            [sys.executable, "-m", "coverage", *command], cwd=tmp_path, env=environment, check=True
        )
    report = json.loads((tmp_path / "coverage.json").read_text())["files"]["measured.py"]
    assert (report["missing_lines"], report["missing_branches"]) == ([10, 15, 16], [[9, 10]])


def test_dill_and_cloudpickle_carry_closures_and_classes():
    import cloudpickle
    import dill

    scale = 3

    class Scaler:
        def apply(self, items):
            return [os.sep * scale * item for item in items]

    for dumps in cloudpickle.dumps, partial(dill.dumps, recurse=True):
        assert dill.loads(dumps(Scaler())).apply([1]) == ["///"]


def test_pylint_infers_through_the_standard_library(tmp_path):
    (tmp_path / "checked.py").write_text("import json\nimport math\n\njson.lods(math.sqr(1))\n")
    result = subprocess.run(
        [sys.executable, "-m", "pylint", "-E", "--persistent=n", "checked.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "has no 'lods' member" in result.stdout and "has no 'sqr' member" in result.stdout


def test_sqlalchemy_maps_annotated_classes():
    from sqlalchemy import create_engine, select
    from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

    class Base(DeclarativeBase):
        pass

    class Book(Base):
        __tablename__ = "books"
        id: Mapped[int] = mapped_column(primary_key=True)
        title: Mapped[str | None]

    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add_all([Book(title="b"), Book(title="a"), Book()])
        assert session.scalars(select(Book.title).order_by(Book.title)).all() == [None, "a", "b"]
    engine.dispose()


def test_django_makes_a_project_migrates_it_and_shows_its_login_page(tmp_path):
    def django(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True)

    django("-m", "django", "startproject", "shop", ".")
    assert "auth.0001_initial... OK" in django("manage.py", "migrate")
    visit = "from django.test import Client; print(Client(HTTP_HOST='localhost').get('/admin/login/').text)"
    assert "csrfmiddlewaretoken" in django("manage.py", "shell", "-c", visit)
