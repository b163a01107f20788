from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.linalg import toeplitz
from scipy.special import gamma

import fracspan as fs
from fracspan import simulate

SIMULATORS = [
    simulate.noisy_sine,
    simulate.logistic_map,
    partial(simulate.arfima, d=0.3),
    partial(simulate.fractional_gaussian_noise, hurst=0.7),
    partial(simulate.fractional_brownian_motion, hurst=0.3),
    lambda n, **options: simulate.henon_map(n, **options)[..., 0, :],
    lambda n, **options: simulate.lorenz_system(n, transient=1, **options)[..., 0, :],
    lambda n, **options: simulate.rossler_system(n, transient=1, **options)[..., 0, :],
]


class UnitImpulses(np.random.Generator):
    """Returns the identity instead of noise, so that x.T @ x is a linear method's covariance."""

    def __init__(self):
        super().__init__(np.random.PCG64(0))

    def standard_normal(self, size):
        return np.eye(*size)


def compute_exact_covariance(simulator, n, parameter):
    responses = simulator(n, parameter, count=2 * n, seed=UnitImpulses())
    return responses.T @ responses


@pytest.mark.parametrize("n", [1, 2, 37])
@pytest.mark.parametrize("d", [-0.499, -0.3, 0.1, 0.4, 0.499])
def test_arfima_covariances_match_hosking_formula(n, d):
    k = np.arange(n)
    expected = gamma(1 - 2 * d) * gamma(k + d) / (gamma(d) * gamma(1 - d) * gamma(k + 1 - d))
    assert_allclose(compute_exact_covariance(simulate.arfima, n, d), toeplitz(expected), atol=1e-10)


@pytest.mark.parametrize("n", [1, 2, 37])
@pytest.mark.parametrize("hurst", [0.01, 0.3, 0.5, 0.8, 0.99])
def test_brownian_motion_covariances_match_definition(n, hurst):
    s, t = np.meshgrid(*[np.arange(1.0, n + 1)] * 2)
    expected = (s ** (2 * hurst) + t ** (2 * hurst) - np.abs(s - t) ** (2 * hurst)) / 2
    actual = compute_exact_covariance(simulate.fractional_brownian_motion, n, hurst)
    assert_allclose(actual, expected, rtol=1e-10)


@pytest.mark.parametrize("hurst", [0.2, 0.5, 0.8])
def test_gaussian_noise_has_unit_variance_and_its_autocorrelation(hurst):
    x = simulate.fractional_gaussian_noise(200, hurst, count=2000, seed=0)
    assert np.mean(x**2) == pytest.approx(1, abs=0.02)
    assert np.mean(x[:, 1:] * x[:, :-1]) == pytest.approx(2 ** (2 * hurst - 1) - 1, abs=0.02)


@pytest.mark.parametrize("d", [-0.4, 0, 0.4])
def test_fracdiff_of_arfima_is_white_noise(d):
    white = fs.fracdiff(simulate.arfima(50_000, d, seed=0), d)[1000:]
    assert white.std() == pytest.approx(1, abs=0.02)
    assert np.corrcoef(white[1:], white[:-1])[0, 1] == pytest.approx(0, abs=0.02)


def test_noisy_sine_noise_is_uniform_from_zero():
    noise = simulate.noisy_sine(20_000, 0.5, step=0.3, seed=0) - np.sin(0.3 * np.arange(20_000))
    assert_allclose(np.quantile(noise, [0, 0.25, 0.5, 1]), [0, 0.125, 0.25, 0.5], atol=0.01)


def test_logistic_map_doubles_its_period():
    orbits = simulate.logistic_map(64, [2.8, 3.2, 3.5, 3.55], seed=0)
    assert [len(np.unique(orbit.round(8))) for orbit in orbits] == [1, 2, 4, 8]


def test_logistic_map_at_four_has_lyapunov_exponent_ln_2():
    x = simulate.logistic_map(20_000, 4, x0=0.1)
    assert np.log(np.abs(4 - 8 * x)).mean() == pytest.approx(np.log(2), abs=0.005)


def test_logistic_map_broadcasts_and_discards():
    orbits = simulate.logistic_map(9, [[3.7], [3.9]], x0=[0.1, 0.4, 0.5], discard=0)
    assert orbits.shape == (2, 3, 9)
    assert_array_equal(orbits[1, :, 0], [0.1, 0.4, 0.5])
    assert_array_equal(simulate.logistic_map(5, 3.9, x0=0.4, discard=4), orbits[1, 1, 4:])


@pytest.mark.parametrize(
    ("simulator", "interval", "derivative"),
    [
        (
            simulate.lorenz_system,
            0.03,
            lambda x, y, z: (10 * (y - x), 28 * x - x * z - y, x * y - 8 * z / 3),
        ),
        (simulate.rossler_system, 0.25, lambda x, y, z: (-y - z, x + y / 5, 0.2 + x * z - 5.7 * z)),
    ],
)
def test_flow_matches_scipy_integrator(simulator, interval, derivative):
    actual, times = simulator(30, seed=1), interval * np.arange(30)
    expected = solve_ivp(
        lambda _, state: derivative(*state), times[[0, -1]], actual[:, 0], t_eval=times, rtol=1e-9
    )
    assert_allclose(actual, expected.y, atol=5e-3)


def test_henon_map_satisfies_its_recurrence():
    x = simulate.henon_map(500, count=2, seed=0)[1, 0]
    assert_allclose(x[2:], 1 - 1.4 * x[1:-1] ** 2 + 0.3 * x[:-2], atol=1e-12)
    assert len(np.unique(x)) == 500


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_seed_and_generator_reproduce_series(simulator):
    rng = np.random.default_rng(3)
    first = simulator(50, seed=3)
    assert first.shape == (50,)
    assert_array_equal(simulator(50, seed=rng), first)
    assert not np.array_equal(simulator(50, seed=rng), first)
    assert len(np.unique(simulator(50, count=3, seed=3), axis=0)) == 3


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize(
    ("name", "value"), [("n", 0), ("n", 2.5), ("count", 0), ("seed", -1), ("seed", "a")]
)
def test_invalid_common_parameter_raises(simulator, name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name} must"):
        simulator(**{"n": 10, name: value})


@pytest.mark.parametrize(
    ("simulator", "options", "message"),
    [
        (simulate.arfima, {"d": 0.5}, "d must be above -0.5 and below 0.5"),
        (simulate.arfima, {"d": np.nan}, "d must"),
        (simulate.fractional_brownian_motion, {"hurst": 1}, "hurst must"),
        (simulate.noisy_sine, {"noise": -1}, "noise must"),
        (simulate.noisy_sine, {"step": np.inf}, "step must"),
        (simulate.logistic_map, {"r": [3, 4.1]}, "r must be from 0 to 4, not 4.1"),
        (simulate.logistic_map, {"x0": np.nan}, "x0 must"),
        (simulate.logistic_map, {"discard": -1}, "discard must"),
        (simulate.logistic_map, {"x0": 0.1, "count": 2}, "not both"),
        (simulate.logistic_map, {"r": [3, 4], "x0": [0.1, 0.2, 0.3]}, "matching shapes"),
        (simulate.henon_map, {"a": 3}, "diverges"),
        (simulate.lorenz_system, {"interval": 0}, "interval must"),
        (simulate.lorenz_system, {"rho": np.nan}, "rho must"),
        (simulate.rossler_system, {"transient": -1}, "transient must"),
    ],
)
def test_out_of_range_parameter_raises(simulator, options, message):
    with pytest.raises(ValueError, match=message):
        simulator(10, **options)
