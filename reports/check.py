"""The answer of `pcrobot check`, for a person."""

from reports.tables import Description, Result, titled_table

VERDICTS = {
    "yes": "Yes: it should climb this pole, and come back.",
    "marginal": "Marginal: it may turn back. Keep the tether short.",
    "no": "No: it would not make this climb.",
}
VERBS = {
    "lean": ("allows", "leans"),
    "sideways lean": ("allows", "leans"),
    "heat": ("allows", "reaches"),
    "ground": ("starts at", "needs"),
    "clearance": ("keeps", "needs"),
}
FIGURES = {  # by how their keys begin
    "servo.j": "the joint servos",
    "servo.g": "the jaw servos",
    "grip_margin_n": "the grip",
    "friction": "the friction",
    "body": "the weight",
    "endurance.battery_s": "how long the battery lasts",
    "endurance.jaw_squeeze_s": "how soon the jaws overheat",
}


def describe_check(answer: Result) -> Description:
    margins = answer["margins"]
    columns = "", "the robot", "the climb", "", "verdict", ""
    yield titled_table("Margins, tightest first", columns, map(_row, margins))
    yield VERDICTS[answer["verdict"]]
    for margin in margins:
        if margin["verdict"] != "yes":
            yield f"{margin['name'].capitalize()}: {margin['fix']}"
    if answer["round_trip_s"]:
        there, both = _in_words(answer["one_way_s"]), _in_words(answer["round_trip_s"])
        back = f", or {both} there and back" if both != there else ""
        yield f"By a known map it takes about {there}{back}."
    yield from answer["notes"]
    figures = dict.fromkeys(map(_figure, answer["assumed"]))
    yield f"Not measured on this robot: {', '.join(figures)}."


def _row(margin: Result) -> tuple[str, ...]:
    has, needs = VERBS.get(margin["name"], ("has", "needs"))
    figures = f"{has} {margin['have']:.4g}", f"{needs} {margin['need']:.4g}"
    assumed = "assumed" * margin["assumed"]
    return margin["name"], *figures, margin["unit"], margin["verdict"], assumed


def _figure(key: str) -> str:
    return next(words for start, words in FIGURES.items() if key.startswith(start))


def _in_words(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"
