"""str and formatting, on ASCII and on Chinese text."""

import unicodedata

from time_operations import N

s = ("the quick brown fox " * N)[:N]
copy = s[:-1] + s[-1]
zh = ("敏捷的 棕色狐狸跳过" * N)[:N]
words = [f"word{i}" for i in range(N)]
lines = "a line\n" * N
padded = f"  {s}  "
french = ("Où est passé le café de Noël ? " * N)[:N]
utf8, utf16, gbk, latin1 = zh.encode(), zh.encode("utf-16"), zh.encode("gbk"), french.encode("latin-1")
table = str.maketrans("aeiou", "AEIOU")
i, x, name = 12345, 3.14159, "Ada"

FIXED = [
    "len(s)",
    "s[3]",
    "ord(s[3])",
    "chr(97)",
    "s.startswith('the')",
    "s.endswith(('a', 'b'))",
    "f'{name} is {i}'",
    "f'{x:.2f}'",
    "f'{i:>10,}'",
    "f'{name!r:10}'",
    "'%s is %d' % (name, i)",
    "'%.3f' % x",
    "'{} is {}'.format(name, i)",
    "format(i, 'x')",
    "name.zfill(8)",
    "name.center(20)",
    "name.removeprefix('A')",
    "name.isdigit()",
    "name.ljust(8)",
    "name.encode('ascii')",
    "'{0:>8} {k!r}'.format(name, k=x)",
    "'%-8s|%5d|%x' % (name, i, i)",
    "t'{name} is {i}'",
]

SIZED = [
    "s + s",
    "s * 3",
    "s[1:-1]",
    "s[::-1]",
    "s == copy",
    "s < copy",
    "hash(s + '!')",
    "'foxy' in s",
    "s.find('z')",
    "s.rfind('zebra')",
    "s.count('o')",
    "s.replace('o', '00')",
    "s.split()",
    "s.split(' ')",
    "s.partition('quick')",
    "lines.splitlines()",
    "' '.join(words)",
    "padded.strip()",
    "s.upper()",
    "s.lower()",
    "s.title()",
    "s.isascii(), s.isprintable()",
    "s.translate(table)",
    "s.encode()",
    "repr(s)",
    "for c in s: pass",
    "t = ''\nfor w in words: t += w",
    "zh[N // 2]",
    "zh[1:-1]",
    "zh + zh",
    "zh.find('猫')",
    "zh.replace('狐狸', '猫')",
    "zh.split()",
    "zh.upper()",
    "zh.encode()",
    "utf8.decode()",
    "for c in zh: pass",
    "zh[::-1]",
    "ascii(zh)",
    "zh.count('狐')",
    "zh.split('的')",
    "zh.rfind('猫')",
    "'猫' in zh",
    "zh.isalpha()",
    "zh.strip('敏过')",
    "zh.translate(table)",
    "repr(zh)",
    "list(zh)",
    "hash(zh + '!')",
    "zh.encode('utf-16')",
    "utf16.decode('utf-16')",
    "zh.encode('gbk')",
    "gbk.decode('gbk')",
    "french.lower()",
    "french.encode('latin-1')",
    "french.encode('cp1252')",
    "latin1.decode('latin-1')",
    "latin1.decode('cp1252')",
    "unicodedata.normalize('NFD', french)",
]
