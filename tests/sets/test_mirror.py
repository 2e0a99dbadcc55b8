"""The tests on public data, HateCheck's 156 figures among them, run wherever a mirror is."""

from programs import find_mirror


def test_a_mirror_beside_the_clone_is_found_without_the_variable(tmp_path):
    clone, beside = tmp_path / "clone", tmp_path / "shared" / "data"
    assert find_mirror({}, clone) is None
    beside.mkdir(parents=True)
    assert find_mirror({}, clone) == beside
    assert find_mirror({"MODAUDIT_MIRROR": "elsewhere"}, clone) == tmp_path / "elsewhere"
    assert find_mirror({"MODAUDIT_MIRROR": ""}, clone) is None
