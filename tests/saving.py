"""Inputs, saved by the programs that people save them with."""

import json
import struct
import uuid
import zlib
from pathlib import Path

import xlsxwriter


def save_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def mount(spark, folder):
    """Hadoop's viewfs shows a local folder under a URI that only the JVM can reach."""
    name = f"mount{uuid.uuid4().hex}"
    spark.conf.set(f"fs.viewfs.mounttable.{name}.link./data", Path(folder).as_uri())
    return f"viewfs://{name}/data"


def delete_by_vector(table, rows):
    """Delete rows of a one-file Delta table as its protocol says. deltalake reads such vectors, but writes none."""
    log = sorted((table / "_delta_log").glob("*.json"))
    [added] = (action["add"] for action in map(json.loads, log[-1].read_text().splitlines()) if "add" in action)
    roaring = struct.pack(f"<IIHHI{len(rows)}H", 12346, 1, 0, len(rows) - 1, 16, *rows)
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + roaring
    content = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (table / f"deletion_vector_{uuid.UUID(int=0)}.bin").write_bytes(content)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "sizeInBytes": len(bitmap)}
    actions = [
        {"remove": {"path": added["path"], "dataChange": True, "deletionTimestamp": 0}},
        {"add": added | {"deletionVector": vector | {"cardinality": len(rows)}}},
    ]
    (table / "_delta_log" / f"{len(log):020}.json").write_text("".join(json.dumps(one) + "\n" for one in actions))
