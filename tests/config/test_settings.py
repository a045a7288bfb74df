import pytest

from config.errors import InputError
from config.robot import DEFAULTS, load_robot
from config.scenario import BUNDLED, bundled_names, load_scenario

CLEAN = (BUNDLED / "paper-moving.toml").read_text()
BOX = "\n[[obstacle]]\nbottom_mm = 2000\nheight_mm = 10\nwidth_mm = 10\n"


def saved(tmp_path, content):
    path = tmp_path / "mine.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_ten_scenarios_are_bundled(robot):
    assert len([load_scenario(name, robot) for name in bundled_names()]) == 10


def test_the_default_robot_weighs_what_the_papers_does(robot):
    assert robot.mass_kg == pytest.approx(1.07)


def test_every_default_is_marked_as_the_papers_or_assumed():
    for path in DEFAULTS.glob("*.toml"):
        for table in path.read_text().split("\n[")[1:]:
            marked = "paper" in table or "assumed" in table
            assert marked or " = " not in table, f"{path.name}: [{table[:20]}"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.upper(),
        CLEAN.replace('"wood"', '" Wood"').replace("= 300\n", "= 300.0\n"),
        CLEAN.replace('"wood"', '"ｗｏｏｄ"'),
    ],
    ids=["bom", "crlf", "blank-lines", "capitals", "loose-values", "full-width"],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(robot, tmp_path, content):
    assert load_scenario(saved(tmp_path, content), robot) == load_scenario("paper-moving", robot)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("width_mm", "widht_mm"),
            "obstacle[1].widht_mm is not a setting; did you mean width_mm?",
        ),
        (CLEAN.replace("= 130", '= "130"'), "obstacle[1].width_mm is '130'; write a number"),
        (CLEAN.replace("= 130", "= true"), "obstacle[1].width_mm is True; write a number"),
        (CLEAN.replace("= 130", "= nan"), "obstacle[1].width_mm is nan; write a finite number"),
        (CLEAN.replace("= 130", "= -1"), "obstacle[1].width_mm is -1; it must be at least 0.1"),
        (CLEAN.replace("= 130", "= 130mm"), "That line is 'width_mm = 130mm'."),
        (CLEAN.replace("= 130", "=\xa0130"), "with a no-break space"),
        (CLEAN.replace("= -20", "= \u221220"), "with a minus sign"),
        (CLEAN.replace('"wood"', "\u201cwood\u201d"), "with a left double quotation mark"),
        (CLEAN.replace("g2_mm = 500", "g2_mm = 700"), "400 mm apart; put them 80 to 230 mm apart"),
        (CLEAN.replace("g2_mm = 500", ""), "start.g2_mm is missing"),
        (CLEAN.replace("= 900", "= 9000"), "goal.height_mm is 9000, off the pole"),
        (
            CLEAN.replace('"wood"', '"glass"'),
            "pole.material is 'glass'; use one of wood, iron, steel",
        ),
        (
            CLEAN.replace("= 3000", "= 100001"),
            "pole.length_mm is 100001; it must be at most 100000",
        ),
        (CLEAN + BOX * 200, "obstacle has too many entries; the limit is 200"),
        (CLEAN + "#" * 1_000_000, "over the limit of 1 MB"),
        (CLEAN + "[[obstacle]]\npolygon_mm = [[0, 0], [9, 9], [9, 0], [0, 5]]", "crosses itself"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("format_version = 2\n" + CLEAN, "format_version is 2, and this pcrobot reads 1"),
        ("", "pole is missing"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_scenario_is_refused_by_file_key_and_fix(robot, tmp_path, content, message):
    with pytest.raises(InputError) as refusal:
        load_scenario(saved(tmp_path, content), robot)
    assert "mine.toml: " in str(refusal.value) and message in str(refusal.value)


def test_a_missing_scenario_lists_the_bundled_ones(robot):
    with pytest.raises(InputError, match=r"no such file.*paper-multistep"):
        load_scenario("paper-multi", robot)


def test_a_robot_file_changes_only_what_it_names(robot, tmp_path):
    text = '[servo]\nstall_torque_nm = 2\n[[body]]\nname = "A2"\nlength_mm = 101\n'
    mine = load_robot(saved(tmp_path, text))
    assert mine.servo.stall_torque_nm == 2 and mine.servo.channels == robot.servo.channels
    assert mine.bodies[2].parts["bar"] == (-12.5, 113.5, -12.5, 12.5)
    assert mine.bodies[2].centre_mm == (50.5, 0) and mine.bodies[1] == robot.bodies[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[servo.j2]\nchannel = 16", "servo.j2.channel is 16; a PCA9685 has channels 0-15."),
        ("[servo.j2]\nchannel = 1", "servo.j2.channel is 1, as is j0's"),
        ("[servo]\npulse_us = [0.5, 2.5]", "servo.pulse_us[1] is 0.5; it must be at least 200"),
        ("[servo]\npulse_us = [500, 25000]", "servo.pulse_us[2] is 25000; it must be at most"),
        ("[servo]\npulse_us = [1490, 1510]", "gives only 0.074 µs for each degree"),
        ("format_version = 2", "format_version is 2"),
        ("[gait]\nstride_mm = [230, 80]", "write the smaller number first"),
        ('[[body]]\nname = "a4"', "body[1].name is 'a4'"),
        ('[[body]]\nname = "a2"\nmass_kg = 0', "body.a2.mass_kg is 0"),
    ],
)
def test_a_bad_robot_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError) as refusal:
        load_robot(saved(tmp_path, text))
    assert message in str(refusal.value)


def test_the_strides_follow_the_links_unless_they_are_given(tmp_path):
    path = tmp_path / "robot.toml"
    longer = '[[body]]\nname = "a2"\nlength_mm = 130.8\n'
    path.write_text(longer)
    assert load_robot(path).gait.stride_mm == (96, 276)
    path.write_text(f"gait.stride_mm = [90, 200]\n{longer}")
    assert load_robot(path).gait.stride_mm == (90, 200)
    assert load_robot().gait.stride_mm == (80, 230)
