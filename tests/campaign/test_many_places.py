"""One mistake that shows on many lines must not use up the time of triage."""
import pytest
from campaign.waiting import wait_until

from heapproof_cli.builder.checked import built
from heapproof_cli.campaign.folders import Folders
from heapproof_cli.campaign.plan import Plan
from heapproof_cli.campaign.workers import Worker
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

PLACES = 12
SOURCE = """
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
static _Alignas(16) char header[64];
void *target_malloc(size_t size)
{
    if (getenv("RUNS") != NULL)
        write(open(getenv("RUNS"), O_WRONLY | O_CREAT | O_APPEND, 0600), ".", 1);
    STORES
    while (*(volatile size_t *)&size == 777)
        if (getenv("RUNS") != NULL)
            exit(write(open(getenv("RUNS"), O_WRONLY | O_APPEND), "!", 1));
    return sbrk(0) != NULL && size <= 8 ? malloc(size) : NULL;
}
""".replace("STORES", "*(int *)(header + 1 + size % 2 * 4) = 1;\n" * PLACES)
TRACE = "dirt 0x55\nmalloc 8\n"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    source = tmp_path_factory.mktemp("places") / "heap.c"
    source.write_text(SOURCE)
    with built(resolve([str(source)], Options()), "libfuzzer") as build:
        yield build.variants[0]


def test_its_findings_share_the_run_without_a_stimulus(programs, tmp_path):
    runs = tmp_path / "runs"
    [record] = ToolRun(programs, ["replay", "findings"], [TRACE], RUNS=str(runs)).records()
    assert [finding["needs"] for finding in record["findings"]] == [[]] * PLACES
    assert runs.read_text() == "..."  # plain, recorded, and without the dirt


def test_the_run_for_a_finding_in_a_loop_ends_at_it(programs, tmp_path):
    runs = tmp_path / "runs"
    ToolRun(programs, ["replay", "findings"], ["2 times: malloc 8\nmalloc 777"],
            RUNS=str(runs)).records()
    assert runs.read_text().count("!") == 3  # plain, recorded, and for the last finding


def test_the_engine_saves_its_input_once_and_without_a_later_hang(programs, tmp_path):
    folders = Folders(tmp_path)
    folders.create()
    ToolRun(programs, ["encode", str(folders.seeds)], [f"{TRACE}malloc 777"]).records()
    worker = Worker(Plan("libfuzzer", 1, 1, 1, False, inputs=1), programs, folders, 0)
    try:
        worker.keep_running()
        wait_until(lambda: worker.is_done)
    finally:
        worker.stop()
    [saved] = folders.unconfirmed_inputs.glob("*/misaligned-access.*")
    [record] = ToolRun(programs, ["replay", "findings"], [saved]).records()
    assert [finding["rule"] for finding in record["findings"]] == ["misaligned-access"] * PLACES
    assert any(folders.unconfirmed_inputs.glob("*/hang.*"))
