"""What the page's scripts get from the server or from the file, read with no browser."""

import base64
import json
import re
import zlib
from itertools import islice
from pathlib import Path

import numpy as np

from ruletide.explore import open_result
from ruletide.explore.page.access import Access
from ruletide.explore.page.app import create_app


def client_of(folder):
    result = open_result(folder)
    access = Access.to(result.folder.location)
    client = create_app(result, access).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"token {access.token}"
    return client


def ask(client, name, **query):
    answer = client.get(f"/api/{name}", query_string=query)
    assert answer.status_code == 200, answer.json
    return unpacked(answer.data)


def parts_of(folder):
    page = Path(open_result(folder).report()).read_text("utf-8")
    return {
        name: zlib.decompress(base64.b64decode(part)) for name, part in re.findall(r'data-part="(.*?)">(.*?)<', page)
    }


def unpacked(content):
    """A list of values for each column."""
    start = 4 + int.from_bytes(content[:4], "little")

    def array(kind, offset, count):
        return np.frombuffer(content, kind, count, start + offset).tolist()

    def column(layout):
        if "numbers" in layout:
            return array(*layout["numbers"])
        if "codes" in layout:
            return [layout["values"][code] for code in array(*layout["codes"])]
        elements = iter(column(layout["elements"]))
        return [list(islice(elements, length)) for length in array(*layout["lengths"])]

    return {name: column(layout) for name, layout in json.loads(content[4:start])["columns"]}
