"""Where the chips are, and how the IMUs are set up."""

from typing import Annotated, Literal

from pydantic import Field, StrictInt

from config.files import Number, Offset, SettingError, Settings, rule

ALL_CALL_ADDRESS = 0x70

MuxChannel = Annotated[StrictInt, Field(ge=0, le=7)]
Gpio = Annotated[StrictInt, Field(ge=0, le=63)]


def _refuse_shared_pins(pins: dict[str, int | None]) -> None:
    users: dict[int, str] = {}
    for key, pin in pins.items():
        if pin is not None and users.setdefault(pin, key) != key:
            raise SettingError(key, f"is {pin}, as is {users[pin]}; give each its own pin.")


class PiPins(Settings):
    """BCM numbers, for --link i2c. A pin that is left out is not wired."""

    button_pin: Gpio | None = None
    loopback_pin: Gpio | None = None

    @rule
    def _pins_differ(self) -> None:
        _refuse_shared_pins({"the I2C bus's SDA": 2, "the I2C bus's SCL": 3, **self.model_dump()})


class BoardBus(Settings):
    id: Annotated[StrictInt, Field(ge=0, le=1)]
    sda: Gpio
    scl: Gpio


class BoardPins(Settings):
    """GPIO numbers on the MicroPython board. Give both buses alike if the chips share one."""

    servo_bus: BoardBus
    imu_bus: BoardBus
    button_pin: Gpio
    loopback_pin: Gpio
    mux_reset_pin: Gpio
    battery_pin: Gpio | None = None
    battery_divider: Annotated[Number, Field(ge=1, le=20)]

    @rule
    def _pins_differ(self) -> None:
        pins = {"servo_bus.sda": self.servo_bus.sda, "servo_bus.scl": self.servo_bus.scl}
        if self.imu_bus != self.servo_bus:
            if self.imu_bus.id == self.servo_bus.id:
                raise SettingError(
                    "imu_bus.id",
                    f"is {self.imu_bus.id}, as is servo_bus.id; "
                    "use the other controller, or give both buses the same pins.",
                )
            pins |= {"imu_bus.sda": self.imu_bus.sda, "imu_bus.scl": self.imu_bus.scl}
        _refuse_shared_pins(pins | {key: pin for key, pin in self if key.endswith("_pin")})


class Wiring(Settings):
    i2c_bus: Annotated[StrictInt, Field(ge=0, le=1000)]
    pca9685_address: Annotated[StrictInt, Field(ge=0x40, le=0x77)]
    mux_address: Annotated[StrictInt, Field(ge=0x70, le=0x77)]
    loopback_channel: Annotated[StrictInt, Field(ge=0, le=15)]
    pi: PiPins = PiPins()
    board: BoardPins

    @rule
    def _addresses_differ(self) -> None:
        if self.mux_address == ALL_CALL_ADDRESS:
            raise SettingError(
                "mux_address",
                "is 0x70, where the PCA9685 also answers after any reset; "
                "tie the mux's A0, A1 and A2 high and use 0x77.",
            )
        if self.pca9685_address in (self.mux_address, ALL_CALL_ADDRESS, 0x68, 0x69):
            raise SettingError(
                "pca9685_address",
                f"is {self.pca9685_address:#x}, which the mux, an IMU or the all-call uses; "
                "leave its address jumpers open and use 0x40.",
            )


class Imu(Settings):
    address: Literal[0x68, 0x69]
    mux_channels: Annotated[tuple[MuxChannel, ...], Field(min_length=5, max_length=5)]
    accel_range_g: Literal[2, 4, 8, 16]
    gyro_range_deg_s: Literal[250, 500, 1000, 2000]
    filter: Annotated[StrictInt, Field(ge=0, le=6)]
    position_mm: Annotated[tuple[tuple[Offset, Offset], ...], Field(min_length=5, max_length=5)]

    @rule
    def _branches_differ(self) -> None:
        if len(set(self.mux_channels)) < len(self.mux_channels):
            raise SettingError("mux_channels", "has a channel twice; give each IMU its own.")
