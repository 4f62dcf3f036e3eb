"""Regular expressions."""

import re

from time_operations import N

LINES = [
    '10.0.{0}.7 - ann [12/Mar/2024:10:{0:02}:01] "GET /items/{0}?page=2 HTTP/1.1" 200 5{0}',
    "The quick brown fox wrote to ann{0}@example.org about running and jumping.",
    "total_{0} = price * (1.5 + rate) # 'note' <b>bold</b>",
]
text = "\n".join(LINES[i % 3].format(i % 60) for i in range(N))
chinese = "\n".join(f"第{i}行：快速的棕色狐狸 jumps 跳过了懒狗。" for i in range(N))
line = LINES[0].format(5)

access = re.compile(r'(\S+) \S+ (\S+) \[([^\]]+)\] "(\w+) (.*?) HTTP/[\d.]+" (\d{3}) (\d+)')
words, spaces, suffix = re.compile(r"\w+"), re.compile(r"\s+"), re.compile(r"\b[a-z]+ing\b")
email, address = re.compile(r"[\w.+-]+@[\w-]+\.[\w.]+"), re.compile(r"(?:\d{1,3}\.){3}\d{1,3}")
keywords, anycase = re.compile("fox|rate|page|absent|bold"), re.compile("brown fox", re.IGNORECASE)
tags, quoted, starts = (
    re.compile(r"<(\w+)>(.*?)</\1>"),
    re.compile(r'"(?:[^"\\]|\\.)*"'),
    re.compile(r"(?m)^T.*$"),
)
tokens = re.compile(
    r"(?P<number>\d+(?:\.\d+)?)|(?P<name>[A-Za-z_]\w*)|(?P<text>'[^']*')|(?P<space>\s+)|(?P<other>.)"
)

FIXED = ["access.match(line).groups()", "words.match(line)", "tags.match(line)", "spaces.sub('_', 'a b')"]

SIZED = [
    "access.findall(text)",
    "words.findall(text)",
    "words.findall(chinese)",
    "suffix.findall(text)",
    "email.findall(text)",
    "address.findall(text)",
    "keywords.findall(text)",
    "anycase.findall(text)",
    "quoted.findall(text)",
    "starts.findall(text)",
    "spaces.split(text)",
    r"tags.sub(r'\2', text)",
    "words.sub(lambda m: m[0], text)",
    "for m in tokens.finditer(text): m.lastgroup",
    "for m in words.finditer(chinese): m.span()",
]
