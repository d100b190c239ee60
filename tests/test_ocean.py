import unittest

import dimod
import dimod.testing
import pytest

from hopsolve.ocean import HopsolveSampler


@dimod.testing.load_sampler_bqm_tests(HopsolveSampler)
class TestDimodsOwnChecks(unittest.TestCase):
    def test_api(self):
        dimod.testing.assert_sampler_api(HopsolveSampler())


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_every_read_is_a_ground_state(vartype):
    bqm = dimod.generators.gnp_random_bqm(list("abcdefghij"), 0.6, vartype, random_state=1)
    bqm.scale(-1, ignored_interactions=list(bqm.quadratic)[::2])
    samples = HopsolveSampler().sample(bqm, num_reads=3, steps=2000, seed=1)
    assert list(samples.record.energy) == pytest.approx([dimod.ExactSolver().sample(bqm).first.energy] * 3)


def test_another_samplers_parameters_only_warn():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        assert HopsolveSampler().sample_qubo({(0, 0): -1}, num_sweeps=10).first.energy == -1
