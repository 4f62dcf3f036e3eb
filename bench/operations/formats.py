"""JSON, CSV, base 64 and XML."""

import base64
import binascii
import copy
import csv
import io
import json
from xml.etree import ElementTree

from time_operations import N

records = [
    {"id": i, "name": f"user {i}", "score": i / 8, "tags": ["a", "bc"], "admin": False} for i in range(N)
]
chinese = [{"标题": f"敏捷的棕色狐狸 {i}", "作者": "张三"} for i in range(N)]
records_json, escaped_json = json.dumps(records), json.dumps(chinese)
chinese_json = json.dumps(chinese, ensure_ascii=False)
rows = [[i, f"user {i}", i / 8, "Paris, France"] for i in range(N)]
lines = [f'{i},user {i},{i / 8},"Paris, France"\r\n' for i in range(N)]
data = bytes(i * 7 % 256 for i in range(N))
encoded, digits = base64.b64encode(data), data.hex()
document = "<list>" + '<item id="1">some text</item>' * N + "</list>"
tree = ElementTree.fromstring(document)

FIXED = ["json.dumps(7)", "json.loads('[1]')"]

SIZED = [
    "json.dumps(records)",
    "json.dumps(records, indent=2, sort_keys=True)",
    "json.dumps(chinese)",
    "json.dumps(chinese, ensure_ascii=False)",
    "json.loads(records_json)",
    "json.loads(escaped_json)",
    "json.loads(chinese_json)",
    "list(csv.reader(lines))",
    "csv.writer(io.StringIO()).writerows(rows)",
    "base64.b64encode(data)",
    "base64.b64decode(encoded)",
    "bytes.fromhex(digits)",
    "binascii.crc32(data)",
    "ElementTree.fromstring(document)",
    "ElementTree.parse(io.StringIO(document))",
    "for event, element in ElementTree.iterparse(io.StringIO(document)): element.clear()",
    "ElementTree.tostring(tree)",
    "[item.get('id') for item in tree.iter('item')]",
    "[item.text for item in tree]",
    "tree.findall('item')",
    "tree.findall('.//item[@id]')",
    "''.join(tree.itertext())",
    "copy.deepcopy(tree)",
    "ElementTree.SubElement(ElementTree.Element('list'), 'item', id='1').text = 'some text'",
]
