import pickle
import random

import pytest

from chartsift.terminology.builder import TerminologyBuilder
from chartsift.terminology.concepts import ConceptType
from chartsift.terminology.tables import SortedTable, write_table
from chartsift.terminology.terminology import Terminology, TerminologyError


@pytest.fixture
def folder(tmp_path):
    builder = TerminologyBuilder()
    drug, statin = builder.add("drug", ConceptType.DRUG), builder.add("statin", ConceptType.DRUG)
    assert builder.link(statin, drug)
    assert not builder.link(drug, statin)
    assert not builder.add_name(drug, "Statins")
    builder.write(tmp_path / "made")
    return tmp_path / "made"


def test_a_table_gives_what_a_scan_would(tmp_path):
    generator = random.Random(0)

    def word():
        return "".join(generator.choices("ab é", k=generator.randint(1, 4)))

    for size in [*range(40), 2000]:
        rows = [[key, word() * 20] for key in {word() for _ in range(size)}]
        write_table(tmp_path / str(size), rows)
        table = SortedTable(tmp_path / str(size))
        for key in (word() for _ in range(30)):
            assert sorted(table.rows(key)) == sorted(row for row in rows if row[0].startswith(key))
            assert table.row(key) == next((row for row in rows if row[0] == key), None)


def test_a_copy_has_the_same_bytes(folder, tmp_path):
    TerminologyBuilder(Terminology(folder)).write(tmp_path / "copy")
    assert all(path.read_bytes() == (tmp_path / "copy" / path.name).read_bytes() for path in folder.iterdir())


def test_a_worker_process_can_be_given_one(folder):
    assert pickle.loads(pickle.dumps(Terminology(folder))).lookup("statins").name == "statin"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("names.tsv", lambda text: text[:-3], "cut short"),
        ("concepts.tsv", lambda text: text.replace(b"\n", b"\r\n"), "byte for byte"),
        ("terminology.json", lambda text: b"[]", "not a terminology"),
        ("terminology.json", lambda text: text.replace(b'"format": 1', b'"format": 2'), "Upgrade"),
    ],
)
def test_a_damaged_folder_is_refused(folder, name, change, message):
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(TerminologyError, match=message):
        Terminology(folder)
