import numpy as np
import pytest

from stgeo import Cancelled, StgeoError

torch = pytest.importorskip("torch")

from stgeo.training.examples import Stock  # noqa: E402
from stgeo.training.trainer import RECIPES, train  # noqa: E402


@pytest.mark.parametrize("method", RECIPES)
def test_the_loss_falls_with_training(method, tmp_path):
    recipe, examples = RECIPES[method], Stock(30, np.random.default_rng(9)).draw(64)
    files = [tmp_path / "1.npz", tmp_path / "25.npz"]
    for file in files:
        train(method, file, steps=int(file.stem))
    begun, short, shipped = (
        recipe.loss(recipe.network.load(file), examples, 1.0, np.random.default_rng(0))
        for file in [*files, None]
    )
    assert shipped < short < begun - 0.05


@pytest.mark.parametrize("method", RECIPES)
def test_the_seed_alone_decides_the_weights(method, tmp_path):
    def weights(name, seed):
        state = torch.manual_seed(ord(name)).get_state()
        train(method, tmp_path / f"{name}.npz", steps=2, seed=seed)
        assert torch.equal(torch.get_rng_state(), state)
        return (tmp_path / f"{name}.npz").read_bytes()

    assert weights("a", 5) == weights("b", 5) != weights("c", 6)


@pytest.mark.parametrize(
    ("method", "name", "options", "message"),
    [
        ("cpd", "new.npz", {}, "Choose from: prnet, dcp"),
        ("dcp", "new.npz", {"steps": 0}, "steps"),
        ("dcp", "new.npz", {"seed": -1}, "seed"),
        ("dcp", "new.pt", {}, "new.npz"),
        ("dcp", "absent/new.npz", {}, "does not exist"),
        ("dcp", "old.npz", {}, "--overwrite"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(method, name, options, message, tmp_path):
    (tmp_path / "old.npz").touch()
    with pytest.raises(StgeoError, match=message):
        train(method, tmp_path / name, progress=lambda *_: pytest.fail("began"), **options)


def test_a_cancelled_run_writes_nothing(tmp_path):
    with pytest.raises(Cancelled):
        train("dcp", tmp_path / "new.npz", steps=4, progress=lambda done, _: done < 0.5)
    assert not list(tmp_path.iterdir())
