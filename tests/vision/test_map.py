import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely

from planning.problem import Obstacle
from vision import perception
from vision.belief import Belief
from vision.coverage import Coverage, middles
from vision.expected import Expected
from vision.fitting import Extent, Verdict
from vision.lens import ROWS, Viewpoint
from vision.map import Map
from vision.perception import Shot, _seen_past, perceive, take_in
from vision.rows import Surface
from vision.scan import read_rows

TOUR = (0.6, 0.145, -75), (0.8, 0.28, -80), (0.91, 0.33, -95)
SHAPES = {
    "box": [(1000, 0), (1000, 130), (1040, 130), (1040, 0)],
    "plate": [(1000, 0), (1000, 140), (1005, 140), (1005, 0)],
    "bracket": [(1000, 0), (1000, 110), (1080, 110), (1080, 90), (1025, 90), (1025, 0)],
    "gusset": [(1000, 0), (1000, 90), (1070, 0)],
    "hook": [(1000, 0), (1000, 60), (975, 60), (975, 80), (1020, 80), (1020, 0)],
    "ridge": [(1000, 0), (1030, 70), (1060, 0)],
}


def survey(scene, tour, frames_each=1, seen=None):
    seen = seen or Map.start(0.7)
    for pose in np.repeat(tour, frames_each, axis=0):
        seen = perceive(scene.setup, seen, Shot(*scene.photograph(*pose), False)).map
    return seen


def holds(belief, corners_mm):
    space = shapely.Polygon(belief.keep_out.outline).buffer(belief.margin)
    return space.contains(shapely.Polygon(np.divide(corners_mm, 1e3)))


@pytest.mark.parametrize("name", SHAPES)
def test_side_views_fence_in_the_whole_obstacle_and_give_its_size(studio, name):
    seen = survey(studio([{"polygon_mm": SHAPES[name]}]), TOUR)
    (belief,), (along, out) = seen.beliefs, zip(*SHAPES[name], strict=True)
    solid, box = shapely.Polygon(np.divide(SHAPES[name], 1e3)), belief.likeliest
    assert holds(belief, SHAPES[name]) and box.speed == 0 and seen.known_to > 1.4
    assert shapely.Polygon(belief.keep_out.outline).area < solid.convex_hull.area + 0.012
    if name not in ("gusset", "hook", "ridge"):
        measured = np.array([box.bottom(), box.top(), box.width]) * 1e3
        assert measured == pytest.approx([1000, max(along), max(out)], abs=5)


def test_from_below_alone_a_wide_obstacle_is_a_wall_and_the_known_stretch_ends_at_it(studio):
    seen = survey(studio([{"polygon_mm": SHAPES["box"]}]), TOUR[:1])
    (belief,) = seen.beliefs
    assert belief.shape is None and belief.keep_out.width > 0.5
    assert 0.97 < seen.known_to < 1.005


@pytest.mark.parametrize("diameter_mm", [15, 50])
@pytest.mark.parametrize("kind", ["bolt", "hose-clamp", "cable-tie"])
def test_one_view_from_a_grip_fences_a_small_fitting_or_shuns_its_place(studio, kind, diameter_mm):
    size = {"bottom_mm": 1000, "height_mm": 8, "width_mm": 14, "depth_mm": 22}
    scene = studio([{"kind": kind, **size}], pole={"diameter_mm": diameter_mm})
    seen = survey(scene, [(0.76, 0.145, -75)])
    if not seen.beliefs:
        assert any(low < 1.004 < high for low, high in seen.coverage.suspected(-0.01, 0.01))
        return
    (belief,) = seen.beliefs
    assert holds(belief, [(1000, 0), (1000, 14), (1008, 14), (1008, 0)])
    assert belief.keep_out.width < 0.06 and belief.keep_out.height < 0.14


def test_a_bolt_is_sized_by_the_fitting_network(studio):
    bolt = {"kind": "bolt", "bottom_mm": 1000, "height_mm": 16, "width_mm": 38, "depth_mm": 22}
    tour = (0.76, 0.145, -75), (0.78, 0.27, -80), (0.93, 0.325, -98)
    (belief,) = survey(studio([bolt], 6, {"diameter_mm": 48}), tour).beliefs
    box = belief.likeliest
    assert (box.bottom(), box.top(), box.width) == pytest.approx((1, 1.016, 0.038), abs=0.005)
    assert box.width == belief.verdict.likeliest.width


def test_a_sliding_obstacle_is_told_from_the_robots_own_motion(studio):
    scene = studio([{"polygon_mm": SHAPES["box"], "speed_mm_s": -12}])
    (belief,) = survey(scene, [*TOUR[:2], (0.87, 0.33, -95)], frames_each=4).beliefs
    assert belief.likeliest.speed == pytest.approx(-0.012, abs=0.002)
    assert belief.likeliest.bottom() == pytest.approx(1.0, abs=0.005)


def test_a_view_is_foreseen_as_it_turns_out(studio):
    scene = studio([{"bottom_mm": 1000, "height_mm": 40, "width_mm": 50}])
    before = survey(scene, TOUR[:1])
    after = survey(scene, TOUR[2:], seen=before)
    view, places = Viewpoint.of(scene.setup.camera, scene.frames[0]), middles(1.12, 1.2)
    (foreseen,) = before.coverage.risk_after(view, places, np.ones((1, len(places)), bool))
    assert before.coverage.risk(1.12, 1.2) > 0.1 > 0.02 > after.coverage.risk(1.12, 1.2)
    assert foreseen == pytest.approx(after.coverage.risk(1.12, 1.2), abs=0.005)


def test_a_landing_is_doubted_wherever_its_footprint_is_at_risk():
    coverage = Coverage.bare_to(1.0)
    coverage.cells[:, 70] = 0.5
    assert coverage.doubted(-0.05, 0.02, 0.005) == (
        pytest.approx((0.685, 0.755)),
        pytest.approx((0.985, math.inf)),
    )
    assert coverage.suspected(-0.05, 0.02) == (pytest.approx((0.685, 0.755)),)


def made_up(time_s, x, y, hidden=(0, 0), turn=0.0):
    """A scan in which something hides the pole between two places."""
    view = Viewpoint(x, y, math.radians(-35 if y < 0.2 else -50) + turn)
    bearings = view.axis + np.linspace(0.6, -0.6, ROWS)
    places = np.where(bearings < 0, view.pole_at(bearings), np.inf)
    is_hidden = (places > hidden[0]) & (places < hidden[1])
    chances = np.eye(4)[np.where(is_hidden, Surface.FACE, Surface.POLE)]
    expected = Expected(view, bearings, np.ones(ROWS), np.ones(ROWS, bool), places < x + 1)
    return read_rows(chances, expected, time_s, moving=False)


def mapped(*scans, start=None):
    seen = start or Map.start(scans[0].viewpoint.x + 0.06)
    for scan in scans:
        seen, _ = take_in(seen, scan)
    return seen


def test_the_risk_falls_with_nearer_views_and_more_directions_but_not_with_more_frames():
    far, near, aside = made_up(0, 0.6, 0.135), made_up(1, 0.85, 0.135), made_up(2, 0.9, 0.26)
    views = [made_up(0, 0.1, 0.135)], [far], [far, near], [far, near, aside]
    risks = [mapped(*each).coverage.risk(1.0, 1.1) for each in views]
    assert risks == sorted(set(risks), reverse=True) and risks[0] > 0.1 and risks[-1] < 0.005
    assert mapped(*[far] * 30).coverage.risk(1.0, 1.1) == risks[1]
    assert mapped(near, made_up(3, 0.2, 0.135), far).coverage.risk(1.0, 1.1) <= risks[2]


def test_a_faint_sign_is_no_obstacle_but_raises_the_risk():
    scan = made_up(0.0, 0.8, 0.135)
    faint = np.where(abs(scan.viewpoint.pole_at(scan.bearings) - 1.05) < 0.005, 0.5, 0.0)
    seen = mapped(replace(scan, suspicion=scan.suspicion + faint))
    assert not seen.beliefs and seen.coverage.risk(1.03, 1.07) > 0.05 > seen.coverage.risk(0.9, 1.0)
    assert seen.known_to > 1.5


def test_a_view_from_straight_above_does_not_alone_refute_what_was_plain_along_the_pole():
    far = made_up(0, 0.6, 0.135, (1.12, 1.2))
    (doubted,) = mapped(far, made_up(5, 1.04, 0.26)).beliefs
    assert doubted.is_denied


def test_a_nearer_view_of_bare_pole_refutes_a_phantom_however_long_it_was_looked_at():
    far = [made_up(0.1 * n, 0.6 + 0.007 * (n // 2 % 2), 0.135, (1.12, 1.2)) for n in range(12)]
    assert len(mapped(*far).beliefs) == 1
    for better in (made_up(5, 0.93, 0.26), made_up(5, 0.95, 0.135)):
        wiser = mapped(*far, better)
        assert wiser.beliefs == () and wiser.known_to > 1.6
        low, height, width = wiser.suspects[-1]
        assert low < 1.09 and low + height > 1.125 and width > 0.02


def test_a_farther_view_does_not_refute_a_near_one():
    near, far = made_up(0, 0.93, 0.135, (1.1, 1.12)), made_up(1, 0.6, 0.135)
    assert len(mapped(near, far).beliefs) == len(mapped(far, near).beliefs) == 1


def test_an_edge_of_a_sized_fitting_is_not_a_second_one_but_its_neighbour_is():
    bracket = Belief.of(Obstacle.box(1.0, 0.045, 0.06, margin=0.004), "camera")
    for foot, count in ((1.042, 1), (1.06, 2)):
        sliver = Belief.of(Obstacle.box(foot, 0.003, 0.01, margin=0.004), "camera")
        assert len(Map.start(0.9).with_beliefs([bracket, sliver], 0.0).beliefs) == count


def test_a_steep_view_of_the_pole_below_a_speck_rules_out_a_long_shank():
    (far,) = mapped(made_up(0, 0.8, 0.135, (1.1, 1.13))).beliefs
    seen = _seen_past(far, made_up(1, 0.97, 0.2))
    assert far.keep_out.bottom() < 1.02 and seen.keep_out.bottom() > 1.06


def test_a_view_that_begins_above_where_a_bolt_could_be_leaves_that_stretch_suspect():
    far, above = made_up(0, 0.7, 0.135, (1.1, 1.12)), made_up(1, 1.025, 0.11)
    refuted = mapped(far, above)
    (low, height, width), _ = refuted.suspects
    assert not refuted.beliefs and low < 0.97 and 1.04 < low + height < 1.1 and width == 0.05


def test_a_grip_within_a_keep_out_frees_the_pole_up_to_it():
    (far,) = mapped(made_up(0, 0.8, 0.135, (1.1, 1.13))).beliefs
    assert far.keep_out.bottom() < 1.05 == far.held(0.98, 1.05).keep_out.bottom()
    assert far.held(0.83, 0.9) == far == far.held(1.03, 1.1)
    above = (far.likeliest.top() + far.keep_out.top()) / 2
    assert far.keep_out.top() > above == far.held(above, above + 0.07).keep_out.top()


def test_a_grip_clears_a_suspect_place_only_where_it_sits():
    chart = replace(Map.start(1.5), suspects=((0.796, 0.101, 0.05), (0.926, 0.075, 0.039)))
    assert chart.held(0.68, 0.75) is chart
    held = chart.held(0.909, 0.979)
    assert held.suspects == chart.suspects[:1] and held.held(0.909, 0.979) is held
    (low, height, _), _ = chart.held(0.75, 0.82).suspects
    assert (low, low + height) == pytest.approx((0.84, 0.897))


def test_views_are_not_compared_where_an_obstacle_stands_in_their_way(studio, monkeypatch):
    asked, judge = [], perception.judge_window

    def judging(views, place):
        asked.extend((place, view.view) for view in views)
        return judge(views, place)

    bracket = {"bottom_mm": 1000, "height_mm": 40, "width_mm": 60}
    seen = survey(studio([bracket]), [(0.7, 0.145, -75), (0.85, 0.145, -75), (0.95, 0.3, -100)])
    monkeypatch.setattr(perception, "judge_window", judging)
    doubting = replace(seen, coverage=Coverage.bare_to(1.0), bands=seen.bands[:-1])
    perception._compared(doubting, seen.bands[-1], 0.0)
    assert len(seen.beliefs) == 1 and asked
    for place, view in asked:
        is_behind = place > 1.04 and view.bearing_to(place, 0.0) < view.bearing_to(1.03, 0.05)
        assert not is_behind


def test_what_has_been_seen_over_from_below_does_not_stand_far_out():
    bare, from_above = made_up(0, 0.8, 0.135), made_up(1, 1.05, 0.3, (1.15, 1.17))
    (slight,), (unknown,) = mapped(bare, from_above).beliefs, mapped(from_above).beliefs
    assert 0.05 <= slight.keep_out.width < unknown.keep_out.width / 2


def test_a_verdict_that_takes_in_a_known_fitting_makes_no_second_one():
    known = mapped(made_up(0, 0.8, 0.135, (1.1, 1.13)))
    for top, count in ((1.104, 1), (1.02, 2)):
        extent = Extent(0.994, top, 0.026)
        verdict = Verdict(1.0, 0.99, extent, 0.5, extent)
        assert len(perception._with_verdict(known, verdict, 1.0).beliefs) == count


def test_the_camera_does_not_refute_what_was_felt():
    felt = Map.start(0.9).with_felt(Obstacle.box(1.1, 0.05, 0.02))
    assert mapped(made_up(0, 0.95, 0.135), start=felt).beliefs[0].source == "touch"


def test_a_pause_changes_nothing():
    frames = [made_up(0.2 * n, 0.8, 0.135, (1.12, 1.2)) for n in range(300)]
    brief, long = mapped(*frames[:8]), mapped(*frames)
    (before,), (after,) = brief.beliefs, long.beliefs
    assert np.allclose(before.keep_out.outline, after.keep_out.outline)
    assert before.margin == pytest.approx(after.margin, rel=0.01)
    assert (
        brief.coverage.risk(0, 2) == long.coverage.risk(0, 2)
        and len(long.beliefs[0].sightings) < 20
    )


def test_a_view_that_takes_part_of_an_obstacle_for_pole_does_not_shrink_it():
    views = (0.55, 0.135, 1.3), (0.8, 0.27, 1.025), (0.92, 0.3, 1.13)
    seen = mapped(*(made_up(n, x, y, (1.0, end)) for n, (x, y, end) in enumerate(views)))
    assert seen.beliefs[0].keep_out.top() > 1.12


def test_what_runs_out_of_the_pictures_foot_is_no_wall_but_is_not_free_either():
    seen = mapped(made_up(0, 1.0, 0.135), made_up(1, 1.3, 0.135, (1.0, 1.46)))
    assert not seen.beliefs and seen.coverage.risk(1.38, 1.45) > 0.3


def test_a_still_obstacle_is_not_set_sliding_by_the_robots_own_errors():
    def settling(n):  # on its seat, which turns the camera
        feet = 1.35 + 0.008 * (n > 5), 1.6
        return made_up(0.12 * n, 1.05, 0.135, feet, math.radians(0.8) * (n > 5))

    def drifting(n):  # its estimate, under a still camera
        scan = made_up(0.09 * n, 0.95, 0.135, (1.35, 1.6))
        turned = tuple(
            replace(it, view=it.view.turned(math.radians(0.02 * n))) for it in scan.sightings
        )
        return replace(scan, sightings=turned)

    def slipping(n):  # on each grip, so that its count runs ahead
        return made_up(1.5 * n, 0.8 + 0.03 * n, 0.135, (1.3 + 0.003 * n, 1.4))

    for scan in (settling, drifting, slipping):
        (belief,) = mapped(*map(scan, range(12))).beliefs
        assert belief.track.speed == 0


def climbed_past():
    views = (0.7, 0.135, 1.12), (0.93, 0.27, 1.05)
    below = (made_up(n, x, y, (1.0, end)) for n, (x, y, end) in enumerate(views))
    return mapped(*below, made_up(3, 1.3, 0.135))


def test_a_stored_map_is_the_same_map():
    seen = climbed_past()
    loaded = Map.loaded(json.loads(json.dumps(seen.stored())))
    assert loaded.beliefs == tuple(replace(each, recalled=each.shape) for each in seen.beliefs)
    assert loaded.known_to == seen.known_to
    assert loaded.coverage.risk(0.8, 1.6) == pytest.approx(seen.coverage.risk(0.8, 1.6), rel=0.05)


def test_an_obstacle_that_is_seen_again_keeps_its_place_and_shows_the_counts_error():
    seen = climbed_past()
    again, fix = take_in(seen, made_up(9, 0.85, 0.135, (1.025, 1.11)))
    (before,), (after,) = seen.beliefs, again.beliefs
    assert after.keep_out.outline == before.keep_out.outline and after.margin > 0.02
    assert fix.error == pytest.approx(0.025, abs=0.003) and fix.sigma < 0.005


def test_what_the_first_release_remembered_is_taken_up():
    stored, _ = json.loads(Path(__file__).with_name("memory-1.json").read_text())
    (belief,) = Map.loaded(stored).beliefs
    assert (belief.track.place, belief.shape.width) == pytest.approx((1.085, 0.061), abs=0.001)


@pytest.mark.parametrize("damage", [{"coverage": "AAAA"}, {"known_to": "NaN"}, {"beliefs": [1]}])
def test_a_damaged_map_is_refused(damage):
    with pytest.raises(ValueError):
        Map.loaded(climbed_past().stored() | damage)


def test_a_poor_view_on_a_later_flight_does_not_swell_an_obstacle_that_was_measured(studio):
    scene = studio([{"polygon_mm": SHAPES["box"]}])
    first = survey(scene, TOUR)
    again = survey(scene, TOUR[:2], seen=Map.loaded(json.loads(json.dumps(first.stored()))))
    (before,), (after,) = first.beliefs, again.beliefs
    assert after.sightings and after.keep_out.height <= before.keep_out.height + 1e-3


def test_nothing_stands_where_something_has_been_seen_to_slide_through():
    views = (made_up(t, 0.6, 0.135, (1.0 - 0.02 * t, math.inf)) for t in np.arange(0, 5, 0.25))
    (slider,) = mapped(*views).beliefs
    passed, ahead = (Belief.of(Obstacle.box(foot, 0.04, 0.1), "camera") for foot in (0.95, 0.8))
    assert slider.track.speed < 0
    assert Map.start(0.7).with_beliefs([passed, ahead, slider], 5.0).beliefs == (ahead, slider)


def test_a_foot_that_jumps_to_another_edge_is_not_a_slide():
    feet = 1.02, 1.02, 1.021, 0.998
    views = (made_up(0.13 * n, 0.8, 0.135, (foot, 1.1)) for n, foot in enumerate(feet))
    assert [each.track.speed for each in mapped(*views).beliefs] == [0]


def test_a_far_glimpse_that_is_denied_is_put_down_to_a_fitting_found_in_its_keep_out():
    (glimpse,) = mapped(made_up(0, 0.6, 0.135, (1.1, 1.3))).beliefs
    denied = replace(glimpse, votes=(3.0, 0.0, 0.0, -2.0, 0.0))
    bolt = Belief.of(Obstacle.box(denied.likeliest.top() + 0.01, 0.015, 0.03), "camera")
    assert bolt.likeliest.bottom() < denied.keep_out.top()
    assert Map.start(0.7).with_beliefs([denied], 0.0).beliefs == (denied,)
    assert Map.start(0.7).with_beliefs([glimpse, bolt], 0.0).beliefs == (glimpse, bolt)
    explained = Map.start(0.7).with_beliefs([denied, bolt], 0.0)
    assert explained.beliefs == (bolt,) and explained.suspects


def test_a_verdict_on_a_mark_above_a_fitting_does_not_free_the_foot_that_was_seen():
    (belief,) = mapped(
        made_up(0, 0.7, 0.135, (1.0, 1.1)), made_up(1, 0.93, 0.27, (1.0, 1.02))
    ).beliefs
    mark = Extent(1.03, 1.04, 0.01)
    misled = replace(belief, verdict=Verdict(1.0, 0.99, mark, 0.9, mark)).refitted()
    assert misled.likeliest.bottom() > 1.025
    assert min(along for along, _ in misled.keep_out.tightest) < 1.0


def test_a_verdict_that_takes_in_the_next_obstacle_does_not_confirm_a_shadow_below_it():
    shadow, block = made_up(0, 0.8, 0.135, (1.0, 1.02)), made_up(1, 1.03, 0.135, (1.1, 1.2))
    extent = Extent(1.0, 1.113, 0.07)
    verdict = Verdict(1.0, 0.99, extent, 0.5, extent)
    for scans, is_confirmed in (([shadow], True), ([shadow, block], False)):
        first, *_ = perception._with_verdict(mapped(*scans), verdict, 2.0).beliefs
        assert first.was_confirmed == is_confirmed


def test_what_two_directions_have_borne_out_takes_more_to_refute():
    (seen,) = mapped(made_up(0, 0.8, 0.135, (1.1, 1.13))).beliefs
    once = replace(seen, votes=(4.0, 0.0, -2.0, 0.0, 0.0))
    assert once.with_vote(4, -3.0).is_refuted
    assert not once.with_vote(4, 3.0).with_vote(4, -3.0).is_refuted
    assert once.with_vote(4, 3.0).with_vote(4, -4.5).with_vote(2, -4.0).is_refuted


def test_nothing_is_imagined_where_a_gripper_has_held():
    phantom = made_up(0, 0.8, 0.135, (1.1, 1.13))
    assert mapped(phantom).beliefs
    assert not mapped(phantom, start=Map.start(0.86).held(1.065, 1.135)).beliefs


@pytest.mark.parametrize(("chance", "is_riskier"), [(0.1, False), (0.3, True)])
def test_a_faint_sign_of_a_fitting_is_not_counted_as_bare_pole(chance, is_riskier):
    """On drawn poles, a row with a chance of 0.25 is as often a fitting's as a bare pole's."""
    unseen, places = Coverage.bare_to(0.5), middles(0.7, 0.75)
    seen = unseen.with_view(Viewpoint(0.5, 0.1, -0.4), places, np.full(len(places), chance))
    assert (seen.risk(0.7, 0.75) > unseen.risk(0.7, 0.75)) == is_riskier


@pytest.mark.parametrize(("below", "stands"), [(0.05, False), (0.3, True)])
def test_a_far_glimpse_is_put_down_to_a_fitting_that_would_have_hidden_its_foot(below, stands):
    (glimpse,) = mapped(made_up(0, 0.6, 0.135, (1.15, 1.3))).beliefs
    bolt = Belief.of(Obstacle.box(glimpse.track.place - below, 0.015, 0.03), "camera")
    assert glimpse in Map.start(0.7).with_beliefs([glimpse, bolt], 0.0).beliefs
    chart = Map.start(0.7).with_beliefs([glimpse, replace(bolt, was_confirmed=True)], 0.0)
    assert (glimpse in chart.beliefs) == stands != bool(chart.suspects)


def test_a_gripper_that_sits_squarely_on_a_glimpse_refutes_it_but_not_one_beside_it():
    chart = mapped(made_up(0, 0.9, 0.135, (1.1, 1.13)))
    assert not chart.held(1.06, 1.13).beliefs and chart.held(1.03, 1.1).beliefs
    confirmed = replace(chart, beliefs=(replace(chart.beliefs[0], was_confirmed=True),))
    assert confirmed.held(1.06, 1.13).beliefs


@pytest.mark.parametrize(
    ("steep", "compared", "is_refuted"), [(-2, -2, True), (-2, 0, False), (4, -4.5, False)]
)
def test_a_stain_that_is_flat_from_above_and_in_comparison_is_only_a_suspect(
    steep, compared, is_refuted
):
    (stain,) = mapped(made_up(0, 0.9, 0.135, (1.1, 1.13))).beliefs
    judged = replace(stain, votes=(0.0, 5.7, 5.6, steep, compared), was_confirmed=True)
    chart = Map.start(0.7).with_beliefs([judged], 0.0)
    assert bool(chart.suspects) == is_refuted != bool(chart.beliefs)


def test_even_the_tightest_keep_out_of_a_shelf_takes_in_the_plate_above_it():
    fenced = replace(
        Obstacle.box(0.84, 0.1, 0.05), core=Obstacle.box(0.871, 0.003, 0.045).outline, margin=0.003
    )
    shelf = replace(Belief.of(fenced, "camera"), votes=(2.7, 0.0, 6.3, 6.4, 0.0))
    assert 0.916 < max(x for x, _ in shelf.keep_out.tightest) < 0.94


@pytest.mark.parametrize("is_measured", [False, True])
def test_a_glimpse_that_would_take_in_a_seated_gripper_is_only_a_suspect(is_measured):
    tall = Belief.of(Obstacle.box(0.869, 0.262, 0.226, margin=0.006), "camera").with_vote(2, 6.0)
    glimpse = tall if is_measured else replace(tall, shape=None)
    chart = Map.start(0.86).with_beliefs([glimpse], 0.0)
    assert chart.held(0.75, 0.82).beliefs
    held = chart.held(0.894, 0.964)
    assert not held.beliefs and any(low < 0.869 < low + span for low, span, _ in held.suspects)
