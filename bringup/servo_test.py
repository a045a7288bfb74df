"""Measure the joints with the IMUs, ask about the jaws, and name what is wrong."""

from dataclasses import asdict, dataclass
from typing import Any

from bringup.exercise import JointFigures
from bringup.findings import CALIBRATE, Finding, joint_findings
from bringup.jaws import watch_jaw
from bringup.joints import check_wiring, without_sag
from bringup.station import Station
from config.robot import GRIPPERS

HALF_OPEN_WITHIN_DEG = 6.0
FIGURES = ("gain", "offset_deg", "backlash_deg", "lag_s", "top_speed_deg_s")


@dataclass(frozen=True)
class ServoReport:
    joints: dict[str, JointFigures]
    findings: list[Finding]
    rough: bool  # measured with uncalibrated IMUs
    jaws_checked: bool

    def as_json(self) -> dict[str, Any]:
        joints = {
            name: {"direction": "reversed" if joint.gain < 0 else "normal"}
            | {key: round(getattr(joint, key), 4) for key in FIGURES}
            for name, joint in self.joints.items()
        }
        return {
            "ok": not self.findings,
            "imus_calibrated": not self.rough,
            "jaws_checked": self.jaws_checked,
            "joints": joints,
            "findings": [asdict(finding) for finding in self.findings],
        }


def examine_servos(station: Station) -> ServoReport:
    joints, findings = check_wiring(station)
    rough = not station.bench.imus_calibrated
    if not (rough or findings):
        joints = without_sag(station, joints)
    if all(finding.kind != "imu-mounting" for finding in findings):
        findings += joint_findings(station.bench.robot, joints, rough, sagging=bool(findings))
    jaws = () if station.operator.absent else GRIPPERS
    for jaw in jaws:
        if finding := watch_jaw(station, jaw) or _half_open(station, jaw, findings):
            findings.append(finding)
    return ServoReport(joints, findings, rough, bool(jaws))


def _half_open(station: Station, jaw: str, findings: list[Finding]) -> Finding | None:
    """A calibrated jaw is not asked about, as one that squeezes hard has its middle further in."""
    if jaw in station.bench.calibration.jaws or any(f.kind == "clock-error" for f in findings):
        return None
    station.bench.watch(0.2)
    if station.operator.sees(
        "Are they about half open now?",
        lambda hands: abs(hands.angle_deg(jaw)) < HALF_OPEN_WITHIN_DEG,
    ):
        return None
    return Finding("horn-offset", (jaw,), f"{jaw} is not half open when sent to 0", CALIBRATE)
