"""The model on a real kernel, every configuration of which needs a compilation of its own."""

from features import example

WIDENED = [
    "n=1024",
    "block_size_x=8,16,24,32",
    "block_size_y=4,8,12,16",
    "tile_size_x=1,2,3,4,6,8",
    "tile_size_y=1,2,3,4,6,8",
]


def test_the_model_improves_on_the_default_within_its_budget(autotune):
    sets = [f"--set={values}" for values in WIDENED]
    result = autotune.tune(example("matmul"), *sets, "--strategy=model", "--budget=64", "--seed=1")
    (size,) = result["results"]
    assert (size["strategy"], size["budget"], size["tried_count"]) == ("model", 64, 64)
    assert size["space_count"] > 400
    assert {config["status"] for config in size["configs"]} == {"ok"}
    assert size["best"]["speedup_over_default"] > 1.1
