"""Keys that collide in one process do not collide in the next."""

from programs import output_of

WIDTHS = 5, 12, 24, 70  # The hash reads text of each of these sizes in another way.
LOW_BITS = 127


def test_colliding_keys_cannot_be_prepared_in_advance():
    for width in WIDTHS:
        keys = (f"{number:0{width}}" for number in range(20_000))
        colliding = [key for key in keys if hash(key) & LOW_BITS == 0][:64]
        assert len(colliding) == 64
        count = f"import sys; print(len({{hash(key) & {LOW_BITS} for key in sys.argv[1:]}}))"
        assert int(output_of("-c", count, *colliding)) > 25


def test_a_fixed_seed_fixes_the_hashes():
    first, again, other = (
        output_of("-c", "print(hash('abc'), hash(b'abc'))", PYTHONHASHSEED=seed) for seed in "112"
    )
    assert first == again != other
