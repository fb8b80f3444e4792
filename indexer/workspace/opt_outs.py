"""Whom each entry of an opt-out list means. Where that is in doubt, no one is erased and the doubt is reported."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from chartsift.core.errors import ChartsiftError
from chartsift.indexer.workspace.patient_ids import MRN, PATIENT_ID, patients_called
from chartsift.indexer.workspace.patients import Patient, PatientView
from chartsift.indexer.workspace.rules import Rules

_DOUBTS_SHOWN = 20
_SAY_WHICH = "Head the column patient_id or mrn, or give --kind"


class OptOutError(ChartsiftError):
    """Some entries could not be carried out."""

    code = "OptOutError"

    def __init__(self, doubts: Sequence[str], outcome: str) -> None:
        more = [f"And {len(doubts) - _DOUBTS_SHOWN:,} more."] if len(doubts) > _DOUBTS_SHOWN else []
        super().__init__(" ".join([*doubts[:_DOUBTS_SHOWN], *more, outcome]))


class OptOutEntry(NamedTuple):
    place: str
    """For messages, which never show the id."""
    ids: dict[str | None, str]
    """By kind, which is None where it is not known."""


@dataclass
class MatchedOptOuts:
    patients: set[str] = field(default_factory=set)
    """Those who were not kept out before."""
    new_unknown: int = 0
    unknown: list[str] = field(default_factory=list)
    """The places of the entries that match no one yet."""
    doubts: list[str] = field(default_factory=list)


class _DoubtError(Exception):
    pass


class OptOuts:
    """Enters opt-outs in the rules. `arriving` are the rows of a load that are not in the patient table yet."""

    def __init__(
        self,
        rules: Rules,
        patient_ids: Collection[str],
        patients: PatientView,
        arriving: Iterable[Patient] = (),
    ) -> None:
        self._rules, self._patient_ids, self._patients = rules, patient_ids, patients
        self._mrns = {subject: mrn for mrn, subject in rules.mrns.items() if subject and subject != mrn}
        """Of patients who are erased or arriving, as far as they bear on an opt-out."""
        self._arriving_holders: dict[str, list[str]] = {}
        self._arriving_sources: set[str] = set()
        for row in arriving:
            source, own_id = rules.split_id(row.patient_id)
            listed = [alias for alias in (row.mrn, *row.aliases) if alias and alias in rules.mrns]
            for alias in listed:
                self._arriving_holders.setdefault(alias, []).append(row.patient_id)
            if row.mrn and (listed or own_id in rules.mrns):
                self._mrns[row.patient_id] = row.mrn
            if row.mrn and row.mrn != own_id:
                self._arriving_sources.add(source)

    def enter(self, entries: Sequence[OptOutEntry]) -> MatchedOptOuts:
        rules, result, meant, unknown_mrns = self._rules, MatchedOptOuts(), set[str](), []
        for place, ids in entries:
            is_new = not any(given in rules.opted_out or given in rules.mrns for given in ids.values())
            try:
                found = self._meant(ids, meant)
            except _DoubtError as doubt:
                result.doubts.append(f"{place}: {doubt}.")
                continue
            if not found:
                result.unknown.append(place)
                result.new_unknown += is_new
                unknown_mrns += [place] * (list(ids) == [MRN])
        result.patients = {rules.resolve(each) for each in meant if not rules.bars(each)}
        rules.bar(meant)
        if unknown_mrns and self._patient_ids and not self._knows_any_mrn():
            result.doubts.append(
                f"{unknown_mrns[0]}: no patient's MRN is on record, and no patient id is one of these MRNs, so they "
                "cannot be checked. Load a patient table with MRNs or, if your patient ids are MRNs, give them as "
                "patient_id."
            )
        return result

    def enter_waiting(self) -> int:
        """Apply earlier opt-outs by MRN to patients who have come since. Counts those who stay in doubt."""
        rules, meant, doubts = self._rules, set[str](), 0
        for mrn, subject in list(rules.mrns.items()):
            holders = {*self._holders(mrn), *self._arriving_holders.get(mrn, ())}
            if (
                subject == mrn and mrn not in rules.unplaced
            ):  # given with no kind, and a patient has it as their id
                doubts += any(not rules.bars(holder) for holder in holders)
                continue
            if subject not in (None, mrn):  # someone else's account number may equal it
                holders = {holder for holder in holders if self._mrn_of(holder) in (None, mrn)}
            if holders:
                rules.mrns[mrn] = min(holders)
            taken, doubtful = self._with_id_for_mrn(mrn)
            meant |= holders | taken
            doubts += bool(doubtful)
        rules.bar(meant)
        return doubts

    def _meant(self, ids: dict[str | None, str], meant: set[str]) -> bool:
        """Adds to `meant`, and says whether the entry matches anyone, erased already or not."""
        if not ids:
            raise _DoubtError("the row gives neither a patient id nor an MRN")
        if len(ids) > 1:
            by_id, by_mrn = (self._people(self._called(ids[kind], kind)) for kind in (PATIENT_ID, MRN))
            if by_id and by_mrn and not by_id & by_mrn:
                raise _DoubtError("its patient id is one patient's and its MRN another's. Correct the row")
        if any(self._take(given, kind, meant) for kind, given in ids.items()):
            return True
        if any(self._loose_ids.get(_loosely(given), given) != given for given in ids.values()):
            raise _DoubtError(
                "no patient has this id, but one has it with other letter case or leading zeros. "
                "Write it exactly as your exports do"
            )
        return False

    def _take(self, given: str, kind: str | None, meant: set[str]) -> bool:
        rules, found = self._rules, self._called(given, kind)
        if len(self._people(found)) > 1 and not all(map(rules.bars, found)):
            raise _DoubtError(
                f"this is one patient's id and another's MRN. {_SAY_WHICH}"
                if kind is None and given in found
                else "several patients have this MRN. Put the patient id in its place"
            )
        if kind == PATIENT_ID and found and rules.mrns.get(given) == given:
            del rules.mrns[given]
        elif found and (kind == MRN or given not in found):
            rules.mrns[given] = min(found)
        if not found:
            self._keep_out_later(given, kind)
            found = set() if kind == MRN else set(filter(self._is_known, rules.in_named_sources(given)))
        taken, doubtful = self._with_id_for_mrn(given) if kind == MRN else (set(), set())
        meant |= found | taken
        if doubtful:
            raise _DoubtError(
                "this MRN is also the id of a patient whose MRN is not on record. If that patient is meant, "
                "opt them out by patient id, and if not, load their MRN"
            )
        return bool(found or taken)

    def _keep_out_later(self, given: str, kind: str | None) -> None:
        if kind != MRN:
            self._rules.opted_out.add(given)
            self._rules.unplaced.add(given)
        if kind != PATIENT_ID:
            self._rules.mrns.setdefault(given, None if kind == MRN else given)

    def _called(self, given: str, kind: str | None) -> set[str]:
        """With those who have been erased, whom only the rules still know."""
        found = (
            self._holders(given)
            if kind == MRN
            else patients_called(given, kind, self._patients, self._is_known)
        )
        subject = self._rules.mrns.get(given) if kind != PATIENT_ID else None
        if subject and self._is_known(subject) and (subject != given or not found):
            found.add(subject)
        return found

    def _holders(self, mrn: str) -> set[str]:
        """A retired id is among its survivor's aliases, but it is no MRN where the two kinds differ."""
        rules, found = self._rules, patients_called(mrn, MRN, self._patients, self._is_known)
        survivor = rules.resolve(mrn)
        if (
            survivor != mrn
            and self._mrn_of(survivor) != mrn
            and rules.split_id(mrn)[0] in self._sources_with_mrns
        ):
            found.discard(survivor)
        return found

    def _mrn_of(self, patient_id: str) -> str | None:
        return self._mrns.get(patient_id) or getattr(self._patients.get(patient_id), "mrn", None)

    def _with_id_for_mrn(self, mrn: str) -> tuple[set[str], set[str]]:
        """Patients whose id is this MRN and who have no other: those taken to be meant, and those in doubt.

        A source's patient ids are taken for MRNs unless it is known to have both.
        """
        rules = self._rules
        subject = rules.mrns.get(mrn)
        matched = {subject} if subject and subject not in rules.unplaced else set()
        taken, doubtful = set(), set()
        for patient_id in filter(self._is_known, (mrn, *rules.in_named_sources(mrn))):
            source = rules.split_id(patient_id)[0]
            if self._mrn_of(patient_id) or any(rules.split_id(other)[0] == source for other in matched):
                continue
            if not (matched or source in self._sources_with_mrns):
                taken.add(patient_id)
                matched |= {patient_id} & {mrn}
            elif not (rules.bars(patient_id) or rules.resolve(patient_id) in self._people(matched)):
                doubtful.add(patient_id)
        return taken, doubtful

    def _is_known(self, patient_id: str) -> bool:
        rules = self._rules
        return patient_id in self._patient_ids or (
            rules.bars(patient_id) and patient_id not in rules.unplaced
        )

    def _people(self, patient_ids: Iterable[str]) -> set[str]:
        return set(map(self._rules.resolve, patient_ids))

    def _knows_any_mrn(self) -> bool:
        rules = self._rules
        listed = (
            subject or each
            for mrn, subject in rules.mrns.items()
            for each in (mrn, *rules.in_named_sources(mrn))
        )
        return self._patients.has_aliases() or any(map(self._is_known, listed))

    @cached_property
    def _sources_with_mrns(self) -> set[str]:
        """Those whose MRNs are not their patient ids."""
        pairs = chain(self._patients.mrns(), ((mrn, patient_id) for patient_id, mrn in self._mrns.items()))
        split = ((self._rules.split_id(patient_id), mrn) for mrn, patient_id in pairs)
        return self._arriving_sources | {source for (source, own_id), mrn in split if own_id != mrn}

    @cached_property
    def _loose_ids(self) -> dict[str, str]:
        own_ids = (self._rules.split_id(each)[1] for each in self._patient_ids if not self._rules.bars(each))
        return {_loosely(each): each for each in (*own_ids, *(mrn for mrn, _ in self._patients.mrns()))}


def _loosely(given: str) -> str:
    """As it might come back from a spreadsheet."""
    return given.casefold().removesuffix(".0").lstrip("0")
