"""A group's words together with those that it is lent: the side and site of a label, a subject or a neighbour."""

from chartsift.indexer.facts.findings.grouping.records import Group
from chartsift.indexer.facts.findings.words.lexicon import CORE, HEAD, LESION, LIGHT, NUMBER, SIDE, SITE
from chartsift.indexer.facts.findings.words.other_things import TRIGGERS
from chartsift.indexer.facts.findings.words.sites import Site, SiteMatch, organs_among, organs_of, sites_of
from chartsift.indexer.facts.findings.words.token import Token, roles_of, with_role

_HEAD_ROLES = (HEAD, CORE, SITE, ~(LIGHT | NUMBER), -1)
_GAP = 3


Placed = tuple[list[Token], int, Token, tuple[SiteMatch, ...]]
"""The group's own words and then those that it is lent, how many are its own, its head, and the sites they name."""


def with_place(group: Group, settings: list[list[Token]]) -> Placed:
    """`settings` are the places that labels and titles lend, the nearest first."""
    own, sites = group.tokens, group.sites
    if group.left_out or (len(own) > 1 and len(set(own)) < len(own)):
        own = list(dict.fromkeys(own + group.place()))
        sites = sites_of(own)
    head = own[0] if len(own) == 1 else _head(group)
    if settings or group.neighbour or group.subject:
        tokens = _lent(own, organs_among(sites), group, settings)
        if len(tokens) > len(own):
            return tokens, len(own), head, sites_of(tokens)
    return own, len(own), head, sites


def _head(group: Group) -> Token:
    """The last of the first run of nouns, or of known ones if there are any. Else an adjective, or the site."""
    for role in _HEAD_ROLES:
        if group.roles & role:
            break
    candidates = with_role(group.tokens, role)
    if len(candidates) == 1:
        return candidates[0]
    if role == HEAD:
        known = []
        for token in candidates:
            if token.role == LESION or token.names or token.root in TRIGGERS:
                known.append(token)
        candidates = known or candidates
    elif candidates[0].folded == "not":
        del candidates[0]
    head = candidates[0]
    for token in candidates[1:]:
        if not (
            0 <= token.start - head.end < _GAP or token.start == head.start or _share_a_name(head, token)
        ):
            break
        head = token
    return head


def _share_a_name(earlier: Token, last: Token) -> bool:
    return bool(last.names) and any(earlier in name.before for name in last.names)


def _lent(own: list[Token], organs: list[Site], group: Group, settings: list[list[Token]]) -> list[Token]:
    tokens, roles = own, roles_of(own)
    has_side = bool(roles & SIDE)
    for setting in (group.neighbour, group.subject, *settings):
        if not setting:
            continue
        theirs = organs_of(setting) if organs else []
        is_elsewhere = organs and not any(organ.overlaps(other) for organ in organs for other in theirs)
        if not has_side and not (is_elsewhere and (setting is group.neighbour or _unpaired(organs))):
            sides = with_role(setting, SIDE)
            if sides:
                tokens, has_side = tokens + list(dict.fromkeys(sides)), True
        if (
            not organs
            or all(any(organ is not other and organ in other.wholes for other in theirs) for organ in organs)
            or (is_elsewhere and _is_part_there(organs, tokens, setting))
        ):
            if setting is group.neighbour and roles & SITE:
                continue
            tokens = tokens.copy()
            for token in setting:
                if token.role != SIDE and token not in tokens:
                    tokens.append(token)
            organs = organs_of(tokens)
    return tokens


def _is_part_there(organs: list[Site], tokens: list[Token], setting: list[Token]) -> bool:
    """Under "Pancreas:", the head is the pancreas's."""
    return set(organs).isdisjoint(organs_of([*tokens, *setting]))


def _unpaired(organs: list[Site]) -> bool:
    return not any(whole.is_paired for organ in organs for whole in organ.wholes)
