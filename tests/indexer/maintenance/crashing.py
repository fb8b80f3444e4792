"""Runs one call of the Python API in a process that is killed at its nth step, or that runs out of disk."""

import multiprocessing
import os
import resource
import signal
import sqlite3
import sys
from itertools import count

from opensearchpy import Transport

from chartsift import ChartsiftError, Workspace
from chartsift.indexer.ingest import preparation

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, "tests.indexer.maintenance.warmed_up"])
REFUSED = 42


def call_in_child(folder, store, method, *arguments, kill_at=None, room=None, **options):
    """Returns the exit code."""
    child = _PROCESSES.Process(target=_child, args=(folder, store, method, arguments, options, kill_at, room))
    child.start()
    child.join()
    return child.exitcode


def _child(folder, store, method, arguments, options, kill_at, room):
    preparation._BATCH_NOTES = 8
    with Workspace(folder, store) as workspace:
        if kill_at is not None:
            _die_at(kill_at)
        if room is not None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        try:
            getattr(workspace, method)(*arguments, **options)
        except ChartsiftError as error:
            sys.exit(REFUSED if "disk has room" in str(error) else 1)


def _die_at(last):
    """A step is a transaction about to commit, a request just answered, or a file about to be moved or removed."""
    steps, connect, request = count(), sqlite3.connect, Transport.perform_request

    def step():
        if next(steps) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda statement: statement in ("COMMIT", "VACUUM") and step())
        return connection

    def answered(self, method, url, *arguments, **options):
        reply = request(self, method, url, *arguments, **options)
        if method in ("PUT", "DELETE") or url.endswith(("_bulk", "_aliases", "_refresh")):
            step()
        return reply

    sqlite3.connect, Transport.perform_request = traced, answered
    sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and step())
