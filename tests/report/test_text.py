"""Figures as people read them."""
import pytest

from heapproof_cli.text import size_text


@pytest.mark.parametrize("size, text", [
    (1023, "1023 B"), (1024, "1.00 KiB"), (1023 << 10, "1023.0 KiB"),
    ((1 << 20) - 8, "1.00 MiB"), ((1 << 30) - 4096, "1.00 GiB"),
])
def test_a_size_that_rounds_up_takes_the_next_unit(size, text):
    assert size_text(size) == text
