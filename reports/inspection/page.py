"""An inspection as one HTML page, with no script and no other file."""

import base64
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from pathlib import Path

from PIL import Image

from reports.inspection.record import FACE, Inspection, Photo, stamp, stretches, unphotographed_mm
from runtime.inspection import strip

COLUMN_MM = 500  # of the strip, so that six fit across a printed page
SOURCES = {"camera": "Measured by camera", "glimpse": "Seen, not measured", "map": "From the map"}
CAUSES = {"request": "Taken on request", "interval": "Taken at an interval"}


def report_parts(inspection: Inspection, folder: Path) -> Iterator[str]:
    """In pieces, so that many photographs are never in memory at once."""
    title = escape(inspection.name or "Unnamed pole")
    style = files("reports.inspection").joinpath("page.css").read_text(encoding="utf-8")
    yield (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Inspection: {title}</title><style>{style}</style>"
        f'<p class="kind">Pole inspection</p><h1>{title}</h1>{_summary(inspection)}'
    )
    if inspection.notes:
        yield f'<h2>Notes</h2><p class="notes">{escape(inspection.notes)}</p>'
    yield f"<h2>What was examined</h2>{_coverage(inspection)}"
    yield f"<h2>Obstacles</h2>{_obstacles(inspection)}"
    if face := read_face(folder):
        yield from _strip(inspection, face)
    yield from _photos(inspection, folder)
    yield "</html>"


def read_face(folder: Path) -> Image.Image | None:
    try:
        with Image.open(folder / FACE) as face:
            return face.convert("RGBA")
    except (OSError, SyntaxError):  # which is Pillow's word for a broken PNG
        return None


def strip_of(inspection: Inspection, face: Image.Image, part: strip.Stretch | None) -> Image.Image:
    fittings = [found.model_dump() for found in inspection.obstacles]
    return strip.draw(face, fittings, part or strip.extent(face, inspection.pole.length_mm))


def _metres(*heights_mm: float, places: int = 2) -> str:
    return " to ".join(f"{mm / 1e3:.{places}f}" for mm in heights_mm) + " m"


def _table(heads: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["".join(f"<th>{head}" for head in heads)]
    lines += ["".join(f"<td>{cell}" for cell in row) for row in rows]
    return f"<table><tr>{'<tr>'.join(lines)}</table>"


def _image(jpeg: bytes, words: str) -> str:
    return f'<img alt="{words}" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'


def _summary(inspection: Inspection) -> str:
    pole = inspection.pole
    size = " × ".join(f"{side:g}" for side in dict.fromkeys(pole.size_mm))
    facts = {
        "Begun": stamp(inspection.started_unix_s),
        "Pole": f"{pole.material}, {size} mm, {_metres(pole.length_mm)} long",
        "Climbed to": _metres(inspection.highest_mm),
        "Photographs": str(len(inspection.photos_from_foot)),
    }
    pairs = "".join(f"<div><dt>{name}<dd>{escape(fact)}</div>" for name, fact in facts.items())
    made_up = "<p><b>This is a simulation, not a real pole.</b>" if inspection.simulated else ""
    return f"<dl>{pairs}</dl>{made_up}"


def _coverage(inspection: Inspection) -> str:
    if inspection.seen_mm is None:
        return "<p>That was not recorded. Only the photographs show what was seen.</p>"
    parts, flights = stretches(inspection), inspection.flights.values()
    share = sum(high - low for low, high, why in parts if not why) / inspection.pole.length_mm
    extent = f"Only {int(100 * share)}% of the pole's length was" if share < 1 else "All of it was"
    lead = f"{extent} examined, on one face." if share else "The pole was not examined."
    notes = [f"A climb was cut short: {it.shortfall}" for it in flights if it.shortfall]
    notes += filter(None, (flight.camera_trouble for flight in flights))
    rows = ((_metres(*ends, places=3), why and f"No. {why}.") for *ends, why in reversed(parts))
    table = _table(("Height above the foot", "Examined"), ((at, no or "Yes") for at, no in rows))
    said = "".join(f"<p>{escape(note.rstrip('.'))}.</p>" for note in dict.fromkeys(notes))
    return f"<p><b>{lead}</b></p>{said}{table}"


def _obstacles(inspection: Inspection) -> str:
    if all(flight.by_map for flight in inspection.flights.values()) and inspection.flights:
        how = "<p>The robot followed a map, and did not look for other obstacles.</p>"
    else:
        how = "<p>There may be others where the pole was not examined.</p>"
    if not inspection.obstacles:
        return f"<p>The robot's map has none.</p>{how}"

    def mm(figure: float | None, sign: str = "") -> str:
        return "–" if figure is None else f"{sign}{figure:.0f}&nbsp;mm"

    rows = []
    for number, found in enumerate(inspection.obstacles, 1):
        speed = f"; moving at {found.speed_mm_s:+.0f} mm/s" if found.speed_mm_s else ""
        sizes = mm(found.height_mm), mm(found.width_mm), mm(found.margin_mm, "±")
        foot = f"{found.bottom_mm / 1e3:.3f}&nbsp;m"
        rows.append((number, foot, *sizes, SOURCES[found.source] + speed))
    heads = ("", "Lower edge", "Along the pole", "Stands out", "Within", "How known")
    return _table(heads, rows) + how


def _strip(inspection: Inspection, face: Image.Image) -> Iterator[str]:
    yield (
        "<section><h2>The pole's face</h2><p>Each column carries on from the top of the last. "
        "Hatched stretches were not seen, and the obstacles are numbered. Heights are counted in "
        "the robot's strides, and may be out by 1 cm for each metre climbed.</p><div class=strip>"
    )
    _, top = strip.extent(face, inspection.pole.length_mm)
    for low in range(0, round(top), COLUMN_MM):
        part = low, min(top, low + COLUMN_MM)
        jpeg = strip.encoded(strip_of(inspection, face, part), "JPEG", quality=90)
        yield _image(jpeg, f"The pole from {_metres(*part)}")
    yield "</div></section>"


def _photos(inspection: Inspection, folder: Path) -> Iterator[str]:
    missed = ", ".join(map(_metres, unphotographed_mm(inspection)))
    if inspection.photos_from_foot or missed:
        yield "<h2>Photographs</h2>"
    if missed:
        yield f"<p>One was asked for at {missed}, but there is none that shows the pole there.</p>"
    yield "<div class=photos>"
    for number, photo in enumerate(inspection.photos_from_foot, 1):
        try:
            image = _image((folder / photo.file_name).read_bytes(), f"Photograph {number}")
        except OSError:
            image = "<p>The picture is missing.</p>"
        yield f"<figure>{image}<figcaption>{number}. {_caption(inspection, photo)}</figure>"
    yield "</div>"


def _caption(inspection: Inspection, photo: Photo) -> str:
    place = _metres(*photo.shows_mm) if photo.shows_mm else f"From {_metres(photo.height_mm)}"
    what = CAUSES.get(photo.cause) or f"Obstacle {inspection.subject_of(photo)}"
    return f"<b>{place}</b> ± {photo.doubt_mm:.0f} mm<br>{what}<br>{stamp(photo.unix_s)}"
