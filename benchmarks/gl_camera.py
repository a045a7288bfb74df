"""The simulated camera with MuJoCo's OpenGL renderer in place of our own.

Only the scene's layout and pictures are shared. Lighting, cast shadows, highlights, texture
mapping and anti-aliasing are MuJoCo's. Set MUJOCO_GL to egl (Debian: libegl1) or osmesa.
"""

import math
from itertools import pairwise

import mujoco
import numpy as np
import shapely

from simulation.camera.device import SimulatedCamera
from simulation.camera.scenery import build_scenery

FLIP = np.diag([1.0, -1.0, -1.0])  # MuJoCo's camera looks along -z, with y up


class GlCamera(SimulatedCamera):
    renderer = None  # one context at a time

    def __init__(self, robot, stage, seed, *clock_and_faults):
        super().__init__(robot, stage, seed, *clock_and_faults)
        rng = np.random.default_rng([seed, *b"opengl"])
        self._scenery = build_scenery(robot, stage.scenario, rng)
        width, height = self._optics.ideal_size
        spec = mujoco.MjSpec()
        spec.visual.global_.offwidth, spec.visual.global_.offheight = width, height
        spec.visual.quality.shadowsize, spec.visual.quality.offsamples = 1024, 2
        spec.stat.extent, spec.visual.map.znear, spec.visual.map.zfar = 1.0, 0.005, 12.0
        spec.visual.headlight.ambient = [rng.uniform(0.25, 0.5)] * 3
        spec.visual.headlight.diffuse = [rng.uniform(0.0, 0.25)] * 3
        lamp = np.array([rng.uniform(0.3, 2.5), 0.45, rng.uniform(-0.45, 0.45)])
        aim = np.array([1.1, 0, 0]) - lamp
        spec.worldbody.add_light(pos=lamp, dir=aim, cutoff=75, exponent=1, specular=[0.3] * 3)
        for number, picture in enumerate(self._scenery.pictures):
            texture = spec.add_texture(name=str(number), width=256, height=256)
            texture.type, texture.nchannel = mujoco.mjtTexture.mjTEXTURE_CUBE, 3
            texture.data = picture[..., ::-1].tobytes()
            material = spec.add_material(name=str(number), specular=rng.uniform(0, 0.6))
            material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = str(number)
        for prism in self._scenery.prisms:
            _add_prism(spec, prism)
        view = math.degrees(2 * math.atan(height / 2 / self._optics.focal))
        spec.worldbody.add_body(mocap=True).add_camera(name="eye", fovy=view)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        if GlCamera.renderer:
            GlCamera.renderer.close()
        GlCamera.renderer = mujoco.Renderer(self._model, height, width)

    def _draw(self, camera, bodies, time_s):
        eye = camera.copy()
        eye[:3, :3] = eye[:3, :3] @ FLIP
        poses = [p.frame if p.body is None else bodies[p.body] for p in self._scenery.prisms]
        for number, pose in enumerate([*poses, eye]):
            self._data.mocap_pos[number] = pose[:3, 3]
            mujoco.mju_mat2Quat(self._data.mocap_quat[number], pose[:3, :3].ravel())
        self._data.mocap_pos[:-1, 0] += [prism.speed * time_s for prism in self._scenery.prisms]
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        self.renderer.update_scene(self._data, "eye")
        return np.ascontiguousarray(self.renderer.render()[..., ::-1])


def _add_prism(spec, prism):
    """A box or a cylinder. Any other outline here has square corners, and is cut into boxes."""
    body, (low, high) = spec.worldbody.add_body(mocap=True), prism.span
    look = {"material": str(prism.texture), "contype": 0, "conaffinity": 0}
    middle, half = (low + high) / 2, (high - low) / 2
    if len(prism.outline) > 12:
        size = [np.ptp(prism.outline[:, 0]) / 2, half, 0]
        place = [*prism.outline.mean(axis=0), middle]
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=size, pos=place, **look)
        return
    whole, cuts = shapely.Polygon(prism.outline), np.unique(prism.outline[:, 0])
    for start, end in pairwise(cuts):
        x0, y0, x1, y1 = whole.intersection(shapely.box(start + 1e-6, -99, end - 1e-6, 99)).bounds
        size, place = [(x1 - x0) / 2, (y1 - y0) / 2, half], [(x0 + x1) / 2, (y0 + y1) / 2, middle]
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=size, pos=place, **look)
