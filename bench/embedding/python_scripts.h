// The scripts that Ouro and CPython both run.
#pragma once

#define SCRIPT_ADD "def add(a, b): return a + b"
#define SCRIPT_CALL_OUT \
    "def call_out(add, count):\n total = 0\n for i in range(count): total += add(i, 1)\n return total"
#define SCRIPT_WORK "def work():\n table = {}\n for i in range(1000000): table[str(i % 1000)] = [i]\nwork()"
