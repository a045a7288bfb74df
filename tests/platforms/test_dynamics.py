"""Random spatial chains against Pinocchio."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from platforms import dynamics, screws


def random_chain(rng, joints):
    """One chain of mixed joints, as ours and as Pinocchio's, and its last joint's home pose."""
    model, home, twists, links = pin.Model(), pin.SE3.Identity(), [], []
    for parent in range(joints):
        placement = pin.exp6(rng.normal(size=6))
        home = home * placement
        slides = rng.random() < 0.25
        model.addJoint(parent, pin.JointModelPZ() if slides else pin.JointModelRZ(), placement, "j")
        axis = home.rotation[:, 2]
        twists.append(screws.prismatic(axis) if slides else screws.revolute(axis, home.translation))
        root = rng.normal(size=(3, 3))
        inertia = pin.Inertia(rng.uniform(0.1, 3), rng.normal(size=3), root @ root.T)
        model.appendBodyToJoint(parent + 1, inertia, pin.SE3.Identity())
        placed = home.act(inertia)
        links.append(dynamics.Body(placed.mass, placed.lever.copy(), placed.inertia.copy()))
    model.armature = rng.uniform(0, 0.1, joints)
    model.gravity.linear = rng.normal(size=3) * 5
    chain = dynamics.Chain(np.array(twists), tuple(links), armature=model.armature.copy())
    return chain, model, home.homogeneous


@pytest.mark.parametrize("seed", range(14))
def test_a_random_chain_agrees_with_pinocchio(seed):
    rng, joints = np.random.default_rng(seed), 1 + seed % 7
    chain, model, home = random_chain(rng, joints)
    data, gravity = model.createData(), model.gravity.linear
    angles, rates, accelerations = rng.normal(size=(3, 5, joints)) * 2
    loads = dynamics.loads(chain, angles, rates, accelerations, gravity)
    ours = zip(
        screws.end_pose(chain.twists, angles, home),
        screws.spatial_jacobian(chain.twists, angles),
        dynamics.mass_matrix(chain, angles),
        dynamics.coriolis_matrix(chain, angles, rates),
        dynamics.gravity_torques(chain, angles, gravity),
        loads.torques,
        loads.base_wrench,
        strict=True,
    )
    for q, v, a, found in zip(angles, rates, accelerations, ours, strict=True):
        pin.computeJointJacobians(model, data, q)
        expected = (
            data.oMi[joints].homogeneous,
            pin.getJointJacobian(model, data, joints, pin.WORLD).reshape(6, joints),
            pin.crba(model, data, q).copy(),
            pin.computeCoriolisMatrix(model, data, q, v).copy(),
            pin.computeGeneralizedGravity(model, data, q).copy(),
            pin.rnea(model, data, q, v, a).copy(),
            -data.oMi[1].act(data.f[1]).vector,
        )
        for value, oracle in zip(found, expected, strict=True):
            assert_allclose(value, oracle, atol=1e-8)


def test_the_base_adds_its_weight_to_the_wrench_alone():
    arm = dynamics.Body(2.0, [0, 0.5, 0], 0.01)
    chain = dynamics.Chain(screws.revolute([[0, 0, 1]]), (arm,), dynamics.Body(1.0, [0, 0.1, 0]))
    loads = dynamics.loads(chain, [0], [0], [0], [-10, 0, 0])
    assert_allclose(loads.torques, [-10])
    assert_allclose(loads.base_wrench, [-30, 0, 0, 0, 0, 11])
