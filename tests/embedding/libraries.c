// What a host grants of the library, and the memory of the system's libraries.
#include "host.h"

// The build leaves out a module whose header is missing.
static bool has_module(Ouro *o, const char *name) {
    return ouro_import(o, name) || !caught(o, "ModuleNotFoundError", name);
}

TEST(scripts_import_only_the_granted_modules) {
    INTERPRETER(o, .modules = (const char *[]){"json", "xml", NULL});
    CHECK(runs(o, "from __future__ import annotations\nimport json, xml.dom") &&
          gives(o, "json.loads('[1]')", "[1]"));
    CHECK(raises(o, "import re", "ModuleNotFoundError", "'re' is granted") &&
          raises(o, "import jso", "ModuleNotFoundError", "granted"));
    CHECK(raises(o, "__import__('os.path')", "ModuleNotFoundError", "granted") && ouro_import(o, "re"));
}

TEST(a_database_in_memory_reaches_no_file) {
    INTERPRETER(closed, .grants = 0);
    INTERPRETER(o, .grants = OURO_GRANT_SQLITE);
    if (!has_module(o, "_sqlite3")) return;
    CHECK(raises(closed, "import sqlite3; sqlite3.connect(':memory:')", "PermissionError", ""));
    CHECK(raises(o, "import sqlite3; sqlite3.connect('refused.db')", "PermissionError", ""));
    CHECK(raises(o, "sqlite3.connect('file:refused.db', uri=True)", "PermissionError", ""));
    CHECK(runs(o,
               "db = sqlite3.connect(':memory:'); db.set_authorizer(None)\n"
               "db.executescript(\"create table t(x); insert into t values (7); attach '' as b; vacuum\")"));
    const char *const refused[] = {"attach 'refused.db' as c", "attach 'refused' || '.db' as c",
                                   "vacuum into 'refused.db'", "pragma TEMP_STORE = file",
                                   "pragma hard_heap_limit = 1"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        ouro_set(o, OURO_MAIN, "sql", ouro_text(o, refused[i]));
        CHECK(raises(o, "db.execute(sql)", "sqlite3.DatabaseError", "authoriz"));
    }
    CHECK(gives(o, "db.execute('select x from t').fetchall(), db.close()", "([(7,)], None)"));
}

TEST(the_memory_of_libraries_counts_against_the_limit) {
    // Each would hold at least 100 MB outside the heap.
    static const struct {
        const char *module, *hoard;
    } cases[] = {
        {"_sqlite3",
         "kept = m.connect(':memory:'); kept.execute('create table t(x)')\n"
         "for _ in range(1000): kept.execute('insert into t values (randomblob(100000))')"},
        {"_sqlite3", "kept = m.connect(':memory:'); kept.execute('select length(randomblob(100000000))')"},
        {"_ssl", "kept = [m.MemoryBIO() for _ in range(5000)]\nfor bio in kept: bio.write(bytes(20000))"},
        {"_ssl", "kept = m.MemoryBIO()\nfor _ in range(100): kept.write(bytes(1000000))"},
        {"_hashlib", "kept = [m.new('sha3_512') for _ in range(200000)]"},
        {"zlib", "kept = [m.compressobj() for _ in range(500)]"},
        {"_lzma", "kept = [m.LZMACompressor(preset=1) for _ in range(50)]"},
    };
    enum { ROOM = 20 << 20 };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        INTERPRETER(o, .grants = OURO_GRANT_SQLITE);
        if (!has_module(o, cases[i].module)) continue;
        CHECK(ouro_set(o, OURO_MAIN, "m", ouro_import(o, cases[i].module)));
        size_t before = ouro_memory_used(o);
        ouro_set_limits(o, &(OuroLimits){.memory = before + ROOM});
        CHECK(is_stopped(o, cases[i].hoard, OURO_ERROR_MEMORY) &&
              ouro_memory_used(o) < before + ROOM + ROOM / 10);
        CHECK(!ouro_run(o, "kept = bio = None; 1 / 0") && caught(o, "ZeroDivisionError", "") &&
              ouro_memory_used(o) < before + ROOM / 4);
    }
}

TEST(a_checkpoint_can_follow_the_use_of_hashes) {
    INTERPRETER(o, .grants = 0);
    CHECK(runs(o, "import hashlib, hmac, ssl; hashlib.sha256(b'').digest(); hmac.digest(b'', b'', 'md5')") &&
          ouro_checkpoint(o));
    CHECK(ouro_rollback(o) && gives(o, "hashlib.sha256(b'').hexdigest()[:6]", "'e3b0c4'"));
}
