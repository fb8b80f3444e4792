import gc
import weakref

from chartsift.indexer.ingest.cycles import without_cycle_collection


class Cycle:
    def __init__(self):
        self.itself = self


def test_a_cycle_that_outlives_a_pause_is_still_collected():
    with without_cycle_collection():
        cycle = weakref.ref(Cycle())
        assert not gc.isenabled()
    assert gc.isenabled()
    assert cycle()
    gc.collect()
    assert not cycle()
