"""Photos, documents and earlier turns in a history."""

import json
import tracemalloc

import pytest

from orchestrator.sandbox import ModelFault
from tests.photos import photo
from tests.project import history, script


def drawn(project):
    sampled = project.cli("sample", "--redraw")
    assert sampled.code == 0, sampled.err
    draw = json.loads((project.root / "samples/trial/sample.json").read_text())
    return {side: {row["id"] for row in draw[side]["rows"]} for side in ("working", "holdout")}


def first_has(project, role, cell):
    first, *rest = history(written=14, phone=6)
    project.rows([first | {"beside": cell}, *rest])
    project.configure(**{f"history__columns__{role}": "beside"})


def alike_but_for_photos(project, shades, size=(150, 100)):
    for shade in set(shades):
        (project.root / f"{shade}.png").write_bytes(photo(shade, size))
    rows = history(photo=len(shades))
    project.rows([row | {"text": "See photo", "photo": f"{n}.png"} for row, n in zip(rows, shades, strict=True)])
    project.configure(history__columns__images="photo", criterion=None)


@pytest.mark.parametrize(
    ("role", "cell", "content", "message"),
    [
        ("images", "a.png", photo() + bytes(3_750_000), "Bedrock takes 3,750,000"),
        ("images", "a.png", photo(size=(8001, 1)), "8,001 by 1 pixels"),
        ("images", "a.jpg", photo(form="TIFF"), "is no PNG, JPEG, GIF or WebP"),
        ("images", "a.jpg", b"\xff\xd8\xff", "is a damaged image"),
        ("images", "a.png", b"", "is empty"),
        ("images", "a.png", None, "a.png is missing"),
        ("images", "../a.png", photo(), "is outside the folder"),
        ("images", ";".join(f"{n}.png" for n in range(21)), None, "it has 21 photos"),
        ("documents", "a.pptx", b"PK", "is no document that Bedrock takes"),
        ("messages", "Customer: it leaks", None, "must be a JSON list"),
        ("messages", '[{"role": "agent", "content": "Hello"}]', None, "roles user and assistant"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_bedrock_would_refuse_is_refused_at_the_draw(project, role, cell, content, message):
    if content is not None:
        (project.root / cell).write_bytes(content)
    first_has(project, role, cell)
    refused = project.cli("sample")
    assert refused.code == 2
    assert message in refused.err
    assert '"written-0"' in refused.err


def test_a_link_leads_outside_only_to_a_folder_that_the_user_names(project):
    (outside := project.root.parent / "a.jpg").write_bytes(photo(form="WEBP"))
    (project.root / "a.jpg").symlink_to(outside)
    first_has(project, "images", "a.jpg")
    assert "is outside the folder" in project.cli("sample").err
    project.configure(history__files_folder="..")
    assert "written-0" in drawn(project)["working"]


def test_a_photo_with_no_text_is_a_case(project):
    (project.root / "a.png").write_bytes(photo())
    first, *rest = history(written=14, phone=6)
    project.rows([first | {"text": "", "photo": "a.png"}, *rest])
    project.configure(history__columns__images="photo")
    assert "written-0" in drawn(project)["working"]


def test_one_text_with_other_photos_is_another_case_and_with_the_same_photo_is_not(project):
    alike_but_for_photos(project, [n // 2 for n in range(60)])
    project.configure(sample__holdout=20)
    working, holdout = ({int(row.split("-")[1]) // 2 for row in rows} for rows in drawn(project).values())
    assert len(holdout) >= 10
    assert working.isdisjoint(holdout)


def test_a_row_that_was_worked_on_is_not_held_out_once_its_photo_is_shrunk(project):
    alike_but_for_photos(project, range(60))
    project.configure(sample__holdout=20)
    before = drawn(project)
    assert drawn(project) == before
    alike_but_for_photos(project, range(60), size=(75, 50))
    assert drawn(project)["holdout"].isdisjoint(before["working"])


def test_transcripts_that_run_on_to_the_answer_are_refused(project):
    def chats(*turns):
        chat = json.dumps([{"role": role, "content": text} for role, text in turns])
        project.rows([row | {"chat": chat} for row in history(written=14, phone=6)])
        return project.cli("sample")

    project.configure(history__columns__messages="chat")
    telling = [("user", "It leaks"), ("assistant", "We sent a seal 1.")]
    assert "an assistant's turn is the first to name a true label" in chats(*telling).err
    assert chats(("user", "Is it SEAL-1?"), ("assistant", "Why SEAL-1?")).code == 0
    project.configure(history__turns_may_name_truth=True)
    assert chats(*telling).code == 0


@pytest.mark.parametrize("fault", [None, "throttle", "drop", "stream_error"])
def test_photos_are_not_kept_in_memory(project, aws, fault):
    alike_but_for_photos(project, range(40))
    project.configure(sample__size=40, harness={"concurrency": 1, "backoff_seconds": 0.001})
    assert project.run("--explore").code == 5
    for path in project.root.glob("*.png"):
        path.write_bytes(path.read_bytes() + bytes(1_000_000))
    drawn(project)
    aws.script = script(model_faults=[ModelFault(kinds=[fault], max_consecutive=1)] if fault else [])
    tracemalloc.start()
    try:
        assert project.run("--explore").code == 5
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
