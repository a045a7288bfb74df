"""Where the chips are, and how the IMUs are set up."""

from typing import Annotated, Literal

from pydantic import Field, StrictInt

from config.files import Number, Settings

MuxChannel = Annotated[StrictInt, Field(ge=0, le=7)]


class Wiring(Settings):
    i2c_bus: Annotated[StrictInt, Field(ge=0)]
    pca9685_address: Annotated[StrictInt, Field(ge=0x40, le=0x7F)]
    mux_address: Annotated[StrictInt, Field(ge=0x70, le=0x77)]


class Imu(Settings):
    address: Literal[0x68, 0x69]
    mux_channels: Annotated[tuple[MuxChannel, ...], Field(min_length=5, max_length=5)]
    accel_range_g: Literal[2, 4, 8, 16]
    gyro_range_deg_s: Literal[250, 500, 1000, 2000]
    filter: Annotated[StrictInt, Field(ge=0, le=6)]
    position_mm: Annotated[tuple[tuple[Number, Number], ...], Field(min_length=5, max_length=5)]
