import csv
import json
import tarfile
from pathlib import Path

import pytest

from config.errors import InputError
from reports.inspection.page import report_parts
from reports.inspection.record import FACE, Photo, stretches
from reports.inspection.table import as_csv
from service.web import album as albums
from service.web.album import RECORD, Album
from tests.service.stand_in import face_seen, picture_of, view_at

RELEASED = Path(__file__).parents[1] / "released"


def photo(name, **tags):
    usual = {"id": name, "cause": "request", "height_mm": 1, "doubt_mm": 0, "unix_s": 0}
    return Photo(**usual | tags)


def noted(album, view):
    album.note(name := album.begin(view["place"]), view)
    return name


def report(album, name):
    return "".join(report_parts(album.read(name), album.root / name))


def test_only_pictures_that_nobody_has_claimed_make_way(monkeypatch):
    monkeypatch.setattr(albums, "MOST_UNKEPT_BYTES", 250)
    album, names = Album(simulated=False), {}
    claims = {1: {"saved": True}, 2: {"name": "Mast"}, 3: {"notes": "rust"}}
    for day in range(1, 10):
        names[day] = name = noted(album, view_at(day=day))
        album.amend(name, claims.get(day, {}), {})
        if day != 4:
            album.add_photo(name, photo("a"), b"x" * 100)
        if day == 5:
            (album.root / name / RECORD).write_text("{damaged")
    sound, troubles = album.all()
    assert [each.started_unix_s / 86400 for each in sound] == [9, 8, 4, 3, 2, 1]
    assert "damaged" in troubles[names[5]] and (album.root / names[5] / "a.jpg").exists()
    with pytest.raises(InputError, match="name it"):
        album.add_photo(names[9], photo("b"), b"x" * 200)
    assert not album.root.stat().st_mode & 0o077


def test_the_report_lists_only_the_final_map():
    def found(*bottoms_mm):
        return [{"source": "camera", "bottom_mm": mm, "speed_mm_s": 0} for mm in bottoms_mm]

    album = Album(simulated=True)
    name = noted(album, view_at(obstacles=found(710, 1200)))
    for id_, mm, merit in (("a", 710, 1), ("b", 715, 2), ("c", 712, 0), ("d", 1200, 1)):
        album.add_photo(name, photo(id_, cause="obstacle", obstacle_mm=mm, merit=merit), b"x")
    noted(album, view_at(1400, obstacles=found(712)))
    inspection = album.read(name)
    assert [each.bottom_mm for each in inspection.obstacles] == [712]
    rows = list(csv.DictReader(as_csv(inspection).splitlines()))
    assert [row["file"] for row in rows if row["file"]] == ["b.jpg"]
    assert report(album, name).count("<figure>") == 1
    (album.root / name / "b.jpg").unlink()
    assert "The picture is missing" in report(album, name)


def test_the_report_says_what_was_not_examined_and_why():
    album = Album(simulated=True)
    going = {"goal": {"height_mm": 2000}, "photo_every_mm": 400}
    name = noted(album, view_at(outcome=None) | going)
    ended = view_at(1000, outcome="blocked", reason="the camera has stopped")
    noted(album, ended | {"camera": {"trouble": "The camera is giving no picture."}})
    page = report(album, name)
    assert "The pole was not examined" in page and "cut short: the camera has stopped" in page
    album.add_face(name, face_seen((300, 600)))
    album.add_photo(name, photo("a", shows_mm=(350, 600)), b"x")
    rows = csv.DictReader(as_csv(album.read(name)).splitlines())
    assert [(row["at_mm"], row["notes"]) for row in rows if "examined" in row["item"]] == [
        ("0.0", "The robot did not go this low"),
        ("300.0", ""),
        ("600.0", "The camera had failed"),
        ("1000.0", "The robot did not go this high"),
    ]
    page = report(album, name)
    assert "Only 10%" in page and "asked for at 0.80 m," in page

    album.add_face(name, face_seen((2, 300), (1100, 1300)))  # the camera sees beyond the grips
    assert stretches(album.read(name)) == [
        (0, 600, ""),
        (600, 1100, "The camera had failed"),
        (1100, 1300, ""),
        (1300, 3000, "The robot did not go this high"),
    ]


def test_a_later_flight_fills_gaps_and_replaces_only_poor_views():
    album = Album(simulated=True)
    name = noted(album, view_at())
    album.add_face(name, face_seen((100, 200), (300, 400), quality=100, colour="red"))
    album.add_face(name, face_seen((150, 350), quality=110, colour="blue"))
    album.add_face(name, face_seen((380, 500), quality=200, colour="blue"))
    face = picture_of((album.root / name / FACE).read_bytes())
    is_red = [face.getpixel((9, 2 * mm))[0] > 0 for mm in (170, 250, 320, 390)]
    assert is_red == [True, False, True, False] and album.read(name).seen_mm == [(100, 500)]


def test_two_typists_lose_nothing():
    album = Album(simulated=True)
    name = noted(album, view_at())
    for was, typed in (("", "a\nb"), ("a\nb", "a\nb\nc"), ("a\nb", "a\nB"), ("a\nb", "a\nB")):
        album.amend(name, {"notes": typed}, {"notes": was})
    assert album.read(name).notes == "a\nc\nB"


def test_an_earlier_record_opens_whole_and_a_bad_one_is_named(stand_in, tmp_path):
    with tarfile.open(RELEASED / "abaf97d.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    (folder,) = (tmp_path / "inspections").iterdir()
    record = folder.rename(stand_in.album.root / folder.name) / RECORD
    old, path = json.loads(record.read_text()), f"/api/inspections/{folder.name}"
    new = stand_in.call("GET", path).json
    assert all(new[key] == old[key] for key in old.keys() - {"photos"})
    assert new["photos"][0].items() >= old["photos"][0].items()
    page = stand_in.call("GET", f"{path}/report.html").body.decode()
    assert page.count("data:image/jpeg") == 1 and "not examined." not in page.split("Obstacles")[0]
    assert b"examined" not in stand_in.call("GET", f"{path}/table.csv").body

    for change, words in (
        ({"format_version": 2}, "a later pcrobot"),
        ({"pole": old["pole"] | {"length_mm": 0}}, "pole.length_mm"),
        ({"started_unix_s": 1e18}, "started_unix_s"),
        ({"photos": [old["photos"][0] | {"id": "../x"}]}, "photos.0.id"),
    ):
        record.write_text(json.dumps(old | change))
        for part in ("", "/report.html", "/table.csv"):
            answer = stand_in.call("GET", path + part)
            assert answer.status == 422 and words in answer.json["detail"]
        assert words in stand_in.call("GET", "/api/inspections").json[-1]["trouble"]
    assert stand_in.call("DELETE", path).status == 204 and not record.exists()
