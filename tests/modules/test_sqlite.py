import sqlite3
import tempfile
import threading
from contextlib import closing

from harness import raises


def memory(**options):
    return closing(sqlite3.connect(":memory:", **options))


def test_values_come_back_as_they_went_in():
    row = (None, -(2**63), 1.5, "é\0x", b"", b"\0\xff")
    with memory() as db:
        assert db.execute("select ?, ?, ?, ?, ?, ?", row).fetchall() == [row]
        with raises(OverflowError):
            db.execute("select ?", (2**63,))
        with raises(sqlite3.ProgrammingError, "is a named parameter"):
            db.execute("select :a", (1,))


def test_a_block_commits_or_rolls_back():
    with memory() as db:
        db.execute("create table t(x unique)")
        with db:
            assert db.executemany("insert into t values(?)", [(1,), (2,)]).rowcount == 2
        with raises(sqlite3.IntegrityError) as caught, db:
            db.executemany("insert into t values(?)", [(3,), (1,)])
        assert caught.value.sqlite_errorname == "SQLITE_CONSTRAINT_UNIQUE"
        assert db.execute("select x from t order by x").fetchall() == [(1,), (2,)]


def test_a_cached_statement_follows_a_change_of_schema():
    with memory() as db:
        db.row_factory = sqlite3.Row
        db.executescript("create table t(a); insert into t values(1)")
        assert dict(db.execute("select * from t").fetchone()) == {"a": 1}
        db.execute("alter table t add b")
        assert dict(db.execute("select * from t").fetchone()) == {"a": 1, "b": None}


def test_functions_aggregates_and_collations():
    class Joined:
        text = ""

        def step(self, part):
            self.text += part

        def finalize(self):
            return self.text

    with memory() as db:
        db.create_function("twice", 1, lambda x: x * 2)
        db.create_aggregate("joined", 1, Joined)
        db.create_collation("backwards", lambda a, b: (a < b) - (a > b))
        rows = "select column1 as x from (values ('a'), ('b')) order by x collate backwards"
        assert db.execute(f"select joined(twice(x)) from ({rows})").fetchone() == ("bbaa",)
        with raises(sqlite3.OperationalError, "user-defined function raised exception"):
            db.execute("select twice(null)")


def test_a_blob_changes_in_place():
    with memory() as db:
        db.executescript("create table t(x); insert into t values(zeroblob(4))")
        with db.blobopen("t", "x", 1) as blob:
            blob[::2] = b"ab"
        assert db.execute("select x from t").fetchone() == (b"a\0b\0",)


def test_other_threads_run_while_it_waits_for_a_lock():
    with tempfile.TemporaryDirectory() as folder:
        first = sqlite3.connect(f"{folder}/db", check_same_thread=False)
        with closing(first), closing(sqlite3.connect(f"{folder}/db", timeout=60)) as second:
            first.executescript("create table t(x); begin exclusive; insert into t values(1)")
            timer = threading.Timer(0.02, first.commit)
            timer.start()
            assert second.execute("select x from t").fetchall() == [(1,)]
            timer.join()
