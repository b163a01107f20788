"""Behaviour that belongs to a process: imports, threads, forks, signals and memory."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan import _core
from support.measures import ALL_MEASURES
from support.signals import make_signal

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc or limits")


def run(code, **environment):
    script = "import numpy as np, fracspan as fs\n" + textwrap.dedent(code)
    return subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def get_output(code, **environment):
    done = run(code, **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_needs_numpy_alone():
    loaded = get_output("import sys; fs.cmfts(np.arange(9)); print(*sys.modules)").split()
    assert not {"scipy", "sklearn", "pandas", "matplotlib", "dask"} & set(loaded)


@pytest.mark.parametrize(
    ("hidden", "use", "extra"),
    [
        ("sklearn", "fs.sklearn", "sklearn"),
        ("matplotlib", "fs.plot.state_space([1, 2, 3])", "plot"),
        ("scipy", "fs.transition_network([1, 2, 3]).to_scipy()", "scipy"),
    ],
)
def test_missing_dependency_error_names_its_extra(hidden, use, extra):
    assert f"fracspan[{extra}]" in run(f"import sys; sys.modules['{hidden}'] = None; {use}").stderr


def test_environment_selects_instruction_set():
    assert get_output("print(fs.instruction_set())", FRACSPAN_ISA="baseline") == "baseline"
    assert "FRACSPAN_ISA must be baseline" in run("", FRACSPAN_ISA="sse9").stderr


@pytest.mark.parametrize(
    ("level", "built", "asked", "expected"),
    [
        (2, ["avx2", "avx512"], "", "avx512"),
        (1, ["avx2", "avx512"], "", "avx2"),
        (2, ["avx2"], "", "avx2"),
        (1, ["avx512"], "", "baseline"),
        (2, ["avx2", "avx512"], " AVX2", "avx2"),
        (2, ["avx512"], "avx2", "built without that module. Choose baseline or avx512"),
        (1, ["avx2", "avx512"], "avx512", "must be baseline or avx2 on this CPU"),
    ],
)
def test_best_available_module_is_selected(tmp_path, monkeypatch, level, built, asked, expected):
    for name in ("baseline", *built):
        (tmp_path / f"_{name}.py").touch()
    monkeypatch.setattr(_core, "__path__", [str(tmp_path)])
    monkeypatch.setattr(_core, "native", SimpleNamespace(get_cpu_level=lambda: level))
    monkeypatch.setenv("FRACSPAN_ISA", asked)
    if " " in expected:
        with pytest.raises(ImportError, match=expected):
            _core._select_instruction_set()
    else:
        assert _core._select_instruction_set() == expected


@pytest.mark.parametrize("other", ["baseline", "avx2"])
def test_instruction_sets_agree(tmp_path, other):
    if other != "baseline" and (
        fs.instruction_set() != "avx512" or not find_spec(f"{_core.__name__}._{other}")
    ):
        pytest.skip(f"there is no {other} module below the one in use")
    x = make_signal("noise", 6000).reshape(3, 2, 1000) + np.sin(np.arange(1000) / 9)
    np.save(tmp_path / "x.npy", x)
    get_output(
        f"""
        import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
        from support.measures import ALL_MEASURES
        x = np.load({str(tmp_path / "x.npy")!r})
        np.savez({str(tmp_path / "y.npz")!r}, **{{name: f(x) for name, f in ALL_MEASURES.items()}})
        """,
        FRACSPAN_ISA=other,
    )
    with np.load(tmp_path / "y.npz") as theirs:
        for name, f in ALL_MEASURES.items():
            tolerance = 1e-8 if name == "cmfts" else 1e-12
            assert_allclose(f(x), theirs[name], rtol=tolerance, atol=tolerance, err_msg=name)


def test_concurrent_python_threads_give_equal_results():
    batches = [make_signal("noise", 40 * n, n).reshape(40, n) for n in range(300, 1100, 25)]
    with ThreadPoolExecutor(8) as pool:
        for f in (fs.transition_entropy, fs.spectral_entropy, fs.sample_entropy):
            assert_array_equal(list(pool.map(f, batches)), [f(x, workers=1) for x in batches])


def test_joblib_workers_give_equal_results():
    batches = make_signal("noise", 200_000).reshape(4, 50, 1000)
    actual = joblib.Parallel(2)(joblib.delayed(fs.transition_entropy)(x) for x in batches)
    assert_array_equal(actual, fs.transition_entropy(batches))


@linux
def test_forking_while_other_threads_work():
    code = """
        import os, threading
        x = np.random.default_rng(0).standard_normal((100, 2000))
        expected = fs.transition_entropy(x)
        def churn():
            while True:
                for n in range(100, 2000):
                    fs.spectral_entropy(x[:, :n], workers=2)
        threading.Thread(target=churn, daemon=True).start()
        statuses = []
        for _ in range(20):
            child = os.fork()
            if child == 0:
                fs.spectral_entropy(x[:, 1:])
                os._exit(int((fs.transition_entropy(x, workers=2) != expected).any()))
            statuses.append(os.waitpid(child, 0)[1])
        print(set(statuses))
    """
    assert get_output(code) == "{0}"


@linux
@pytest.mark.parametrize(
    ("cap", "rows", "workers", "expected"), [("1", 4000, None, 1), ("", 2, 3, 1), ("1", 4000, 3, 3)]
)
def test_thread_counts(cap, rows, workers, expected):
    code = f"""
        import os, threading
        x = np.random.default_rng(0).standard_normal(({rows}, 1000))
        seen, done = set(), threading.Event()
        def watch():
            while not done.is_set():
                seen.add(len(os.listdir("/proc/self/task")) - 1)
        watcher = threading.Thread(target=watch)
        watcher.start()
        while not seen:
            pass
        fs.transition_entropy(x, workers={workers})
        done.set()
        print(max(seen))
    """
    assert int(get_output(code, OMP_NUM_THREADS=cap)) == expected


@linux
@pytest.mark.parametrize(
    "call",
    [
        "fs.sample_entropy(noise(3_000_000), m=8, r=2)",
        "fs.sample_entropy(noise((2, 3_000_000)), m=8, r=2, workers=2)",
        "fs.transition_entropy(noise(2_000_000), spans=1_000_000)",
        "fs.cmfts(fs.windows(noise(500_000), 50_000, 1), columns=['hurst'])",
        "fs.Stream(200_000, 1).push(noise(2_000_000))",
    ],
)
def test_ctrl_c_interrupts_long_call(call):
    code = f"""
        import os, signal, threading
        noise = np.random.default_rng(0).standard_normal
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(30)
        try:
            {call}
        except KeyboardInterrupt:
            print(fs.permutation_entropy([1, 2, 3]))
    """
    assert get_output(code) == "0.0"


@linux
def test_ctrl_c_interrupts_every_quadratic_measure():
    """Each call would outlast the alarm, which ends the process."""
    code = """
        import signal
        x = np.random.default_rng(0).standard_normal(500_000)
        calls = [
            lambda: fs.fuzzy_entropy(x, 100),
            lambda: fs.embedding_delay(np.arange(500_000.0)),
            lambda: fs.embedding_dimension(x, max_m=1024, false_fraction=0),
            lambda: fs.lyapunov_exponent(x, 20),
            lambda: fs.divergence_curve(x, 250_000, 3),
            lambda: fs.correlation_dimension(x, 100),
            lambda: fs.recurrence_quantification(x, 100, r=2),
            lambda: fs.recurrence_quantification(x, recurrence_rate=0.5),
            lambda: fs.multivariate_sample_entropy(x.reshape(2, -1), 100, r=2),
        ]
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        signal.alarm(30)
        for call in calls:
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.15)
                call()
            except KeyboardInterrupt:
                print("interrupted")
    """
    assert get_output(code).split() == ["interrupted"] * 9


@linux
def test_oversized_input_is_rejected_under_memory_limit():
    code = """
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        x = np.random.default_rng(0).standard_normal(1000)
        for call in (
            lambda: fs.transition_entropy(x, m=10**9),
            lambda: fs.transition_entropy(x, classes=2**33, m=1),
            lambda: fs.transition_entropy(x, spans=10**9),
            lambda: fs.transition_entropy(x, spans=range(1, 10**12)),
            lambda: fs.multiscale_entropy(x, 10**9),
            lambda: fs.permutation_entropy(x, 19),
            lambda: fs.sample_entropy(x, 1025),
            lambda: fs.shannon_entropy(x, word=33),
            lambda: fs.skewness(np.broadcast_to(1.0, 2**31)),
            lambda: fs.spectral_entropy(np.broadcast_to(1.0, 2**30)),
            lambda: fs.state_space(x, m=10**6),
            lambda: fs.transition_divergence(np.broadcast_to(x, (20_000, 1000))),
            lambda: fs.mtecm_feature_names(10**9, per_channel=True),
            lambda: fs.Stream(10**9, 1).push(x),
        ):
            try:
                call()
            except (ValueError, MemoryError) as error:
                assert "bad_alloc" not in str(error), error
            else:
                raise AssertionError(call.__code__.co_firstlineno)
        print(fs.transition_entropy(x, m=16).shape, fs.permutation_entropy(x, 18) > 0)
    """
    assert get_output(code) == "(10,) True"
