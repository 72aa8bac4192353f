"""A row's photos in the scorecard."""

import base64
import io
import re

from PIL import Image

from orchestrator.dataset.prompts import thumbnails
from tests.photos import photo
from tests.project import history, script

URI = re.compile(r"data:image/\w+;base64,([\w+/=]+)")


def page_with(project, aws, *photos):
    aws.script = script()
    for number, content in enumerate(photos):
        (project.root / f"{number}.png").write_bytes(content)
    project.rows([row | {"photo": f"{n}.png"} for n, row in enumerate(history(photo=len(photos)))])
    project.configure(history__columns__images="photo", sample__size=len(photos), criterion=None)
    return (project.folder(project.run("--explore")) / "scorecard.html").read_text()


def test_photos_are_shrunk_into_the_page_and_left_out_of_the_one_without_texts(project, aws):
    page = page_with(project, aws, photo(size=(1600, 800)), photo(size=(1600, 800))[:200])
    (small,) = URI.findall(page)
    assert Image.open(io.BytesIO(base64.b64decode(small))).size == (200, 100)
    assert 'img-src data:"' in page
    bare = project.cli("report", "--format", "html-no-text").out
    assert "default-src" in bare
    assert "img-src" not in bare
    assert not URI.search(bare)


def test_without_pillow_only_small_photos_are_shown_as_far_as_there_is_room(project, aws, monkeypatch):
    monkeypatch.setattr(thumbnails, "find_spec", lambda _: None)
    monkeypatch.setattr(thumbnails, "MOST_BYTES_IN_ALL", len(photo()) * 3 // 2)
    (shown,) = URI.findall(page_with(project, aws, photo(1), photo(2), photo(3) + bytes(50_000)))
    assert base64.b64decode(shown) in (photo(1), photo(2))
