"""The smallest .ods, .xlsb and .xls workbooks that hold some cells, written from the formats' specifications."""

import io
import struct
import zipfile

_ODS = "application/vnd.oasis.opendocument.spreadsheet"
_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
)
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def ods(cells):
    """`cells` has a text for each (row, column), from 0. Blanks pad the sheet to its edges, as LibreOffice's do."""
    body, next_row = "", 0
    for row, texts in _by_row(cells):
        body += _blank_rows(row - next_row) + "<table:table-row>"
        next_row, next_column = row + 1, 0
        for column, text in texts:
            body += _blank_cells(column - next_column)
            body += f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
            next_column = column + 1
        body += _blank_cells(16_384 - next_column) + "</table:table-row>"
    table = f'<table:table table:name="Jobs">{body}{_blank_rows(1_048_576 - next_row)}</table:table>'
    content = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    return _zipped({
        "mimetype": _ODS,
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {_SPACES}>{content}</office:document-content>",
    })  # fmt: skip


def xlsb(cells):
    sheet = _record(0x81) + _record(0x94, struct.pack("<4I", 0, 2, 0, 1)) + _record(0x91)
    for row, texts in _by_row(cells):
        sheet += _record(0, struct.pack("<I21x", row))
        sheet += b"".join(_record(6, struct.pack("<2I", column, 0) + _wide(text)) for column, text in texts)
    named = _record(0x9C, struct.pack("<2I", 0, 1) + _wide("rId1") + _wide("Jobs"))
    link = '<Relationships><Relationship Id="rId1" Type="{}/{}" Target="{}"/></Relationships>'
    return _zipped({
        "_rels/.rels": link.format(_RELATIONSHIPS, "officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": _record(0x83) + _record(0x8F) + named + _record(0x90) + _record(0x84),
        "xl/_rels/workbook.bin.rels": link.format(_RELATIONSHIPS, "worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet + _record(0x92) + _record(0x82),
    })  # fmt: skip


def xls(*sheets):
    """BIFF8 records, as the one stream of a compound file with sectors of 512 bytes."""
    bodies = [
        _biff(0x809, struct.pack("<2H12x", 0x600, 0x10))
        + b"".join(
            _biff(0x204, struct.pack("<4HB", *at, 0, len(text), 0) + text.encode("latin-1")) for at, text in cells
        )
        + _biff(0xA)
        for cells in (sorted(sheet.items()) for sheet in sheets)
    ]
    stream, start = _biff(0x809, struct.pack("<2H12x", 0x600, 5)), 24 + 13 * len(bodies)
    for number, body in enumerate(bodies):
        stream += _biff(0x85, struct.pack("<I4B", start, 0, 0, 1, 0) + b"%d" % number)
        start += len(body)
    stream = b"".join([stream, _biff(0xA), *bodies]).ljust(4096, b"\0")
    header = struct.pack("<8s16x5H6x", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10i", 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    chains = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    entries = _entry("Root Entry", 5, 1, -2, 0) + _entry("Workbook", 2, -1, 2, len(stream))
    return header.ljust(512, b"\xff") + chains.ljust(512, b"\xff") + entries.ljust(512, b"\0") + stream


def _biff(kind, body=b""):
    return struct.pack("<2H", kind, len(body)) + body


def _entry(name, kind, child, sector, size):
    return struct.pack(
        "<64sH2B3i36xiQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, -1, -1, child, sector, size
    )


def _by_row(cells):
    rows = {}
    for (row, column), text in sorted(cells.items()):
        rows.setdefault(row, []).append((column, text))
    return rows.items()


def _blank_cells(count):
    return f'<table:table-cell table:number-columns-repeated="{count}"/>' if count else ""


def _blank_rows(count):
    row = f'<table:table-row table:number-rows-repeated="{count}">{_blank_cells(16_384)}</table:table-row>'
    return row if count else ""


def _record(kind, body=b""):
    return _seven_bits(kind) + _seven_bits(len(body)) + body


def _seven_bits(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _seven_bits(number >> 7)


def _wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def _zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()
