"""Users' corpora hold these numbers, so they never change."""
from heapproof_cli.tables import OPERATIONS

FORMAT_2 = """malloc calloc memalign posix_memalign aligned_alloc realloc free trim region refuse
    jump exhaust largest free-all wait goes~on exit destructors background resize memalign_at
    realloc_aligned reallocarray free_sized mark rewind reset extend truncate inspect free_again
    free_foreign""".split()


def test_each_operation_keeps_its_number():
    numbers = [OPERATIONS[word.replace("~", " ")].number for word in FORMAT_2]
    assert numbers == list(range(len(FORMAT_2)))
