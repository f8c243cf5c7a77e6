"""The timeline of a run on a real GPU."""

from timeline import spans


def test_the_gpu_spans_cover_the_samples_and_follow_the_context(autotune, tmp_path):
    path = tmp_path / "timeline.json"
    result = autotune.tune("sumMatrix", env={"AUTOTUNE_TRACE": str(path)})
    [(_, context_end)] = spans(path, "context")
    [(release_start, _)] = spans(path, "release")
    busy = spans(path, "gpu")
    edges = [context_end, *(edge for span in busy for edge in span), release_start]
    assert edges == sorted(edges)
    configs = result["results"][0]["configs"]
    sampled_us = sum(config["time_us"] * config["samples"] for config in configs)
    assert sum(end - start for start, end in busy) > sampled_us


def test_a_first_run_guesses_the_architecture_and_compiles_nothing_twice(autotune, tmp_path):
    path = tmp_path / "timeline.json"
    autotune.tune("sumMatrix", env={"AUTOTUNE_TRACE": str(path)})
    kernel_and_checker = spans(path, "compile")
    assert len(kernel_and_checker) == 2
    [(context_start, _)] = spans(path, "context")
    assert all(start < context_start for start, _ in kernel_and_checker)
