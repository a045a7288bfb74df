import pytest

from config.errors import InputError
from config.robot import load_robot


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("wiring.mux_address = 0x70", "wiring.mux_address is 0x70, where the PCA9685 also"),
        ("wiring.pca9685_address = 0x68", "wiring.pca9685_address is 0x68"),
        ("wiring.board.button_pin = 4", "button_pin is 4, as is servo_bus.sda"),
        ("wiring.board.imu_bus.id = 0", "imu_bus.id is 0"),
        ("wiring.pi.button_pin = 3", "button_pin is 3, as is the I2C bus's SCL"),
        ("imu.mux_channels = [0, 1, 1, 2, 3]", "imu.mux_channels has a channel twice"),
    ],
)
def test_wiring_that_collides_is_refused(tmp_path, setting, complaint):
    (tmp_path / "robot.toml").write_text(setting)
    with pytest.raises(InputError, match=complaint):
        load_robot(tmp_path / "robot.toml")
