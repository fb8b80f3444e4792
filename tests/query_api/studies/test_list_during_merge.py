"""A merge that comes between a search and the saving of its list."""

from tests.notes import index, note


def test_the_list_holds_the_survivor_and_an_undo_gives_back_the_one_who_was_found(embedded, monkeypatch):
    index(embedded, note("retired", "She has gout.", "n1"), note("survivor", "She is well.", "n2"))
    store = embedded.user_scope.index.store
    read = store.read

    def overtaken(job, **options):
        monkeypatch.undo()
        found = read(job)
        embedded.merge("retired", "survivor")
        return found

    monkeypatch.setattr(store, "read", overtaken)
    embedded.lists.from_query("gout", "gout")
    assert embedded.lists.get("gout").patient_ids == ["survivor"]
    assert not embedded.unmerge("retired", "survivor").warnings
    assert embedded.lists.get("gout").patient_ids == ["retired"]
