"""The process of a profile job, with a short rehearsal. test_learning_keeps_tags.py checks the whole one."""

import runpy

from chartsift.indexer.context.learning import learner

learner.REHEARSED = 400
learner.icd_terms = list
runpy.run_module("chartsift.query_api.tuning.profile_runner", run_name="__main__")
