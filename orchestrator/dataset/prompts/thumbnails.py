"""Small pictures of a run's photos, as data URIs, so that the scorecard needs no other file."""

import base64
import io
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

lazy from PIL import Image, ImageOps

from orchestrator.dataset.prompts.attached_files import content_of
from orchestrator.records.attachments import Attachment
from orchestrator.records.rows import Sample

PIXELS_A_SIDE = 200
MOST_BYTES_EACH, MOST_BYTES_IN_ALL = 50_000, 6_000_000


def with_thumbnails(folder: Path, sample: Sample) -> Sample:
    """For as many photos as fit. Without Pillow, only a photo that is small already gets one."""
    room, can_shrink = MOST_BYTES_IN_ALL, find_spec("PIL") is not None

    def pictured(file: Attachment) -> Attachment:
        nonlocal room
        if file.kind != "photo" or room < 0:
            return file
        content = content_of(folder, file)
        form, content = ("jpeg", _shrunk(content)) if can_shrink else (file.format, content)
        if not 0 < len(content) <= MOST_BYTES_EACH or (room := room - len(content)) < 0:
            return file
        return replace(file, thumbnail=f"data:image/{form};base64,{base64.b64encode(content).decode()}")

    rows = (replace(row, files=tuple(map(pictured, row.files))) if row.files else row for row in sample.rows)
    return replace(sample, rows=tuple(rows))


def _shrunk(content: bytes) -> bytes:
    """Empty for a photo that cannot be decoded."""
    small = io.BytesIO()
    try:
        with Image.open(io.BytesIO(content)) as image:
            image.thumbnail((PIXELS_A_SIDE, PIXELS_A_SIDE))
            ImageOps.exif_transpose(image).convert("RGB").save(small, "JPEG", quality=70)
    except OSError, ValueError, SyntaxError:
        return b""
    return small.getvalue()
