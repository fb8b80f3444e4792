"""Run medspaCy or negspacy for benchmarks/context.py, in an environment that needs no chartsift.

Reads {"texts": [...], "spans": [[[start, end], ...], ...]} from standard input, and prints the axes that the
tool sets on each span, and the processor time that it took.
"""

import json
import sys
import time

MEDSPACY_AXES = {
    "negated": "is_negated",
    "uncertain": "is_uncertain",
    "historical": "is_historical",
    "hypothetical": "is_hypothetical",
    "other_person": "is_family",
}


def medspacy_tool():
    import medspacy
    from loguru import logger

    logger.remove()  # its sentence splitter logs every token
    nlp = medspacy.load()
    return nlp, "medspacy_context", MEDSPACY_AXES


def negspacy_tool():
    import negspacy.negation  # noqa: F401
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("negex")
    return nlp, "negex", {"negated": "negex"}


def main():
    nlp, name, attributes = {"medspaCy": medspacy_tool, "negspacy": negspacy_tool}[sys.argv[1]]()
    request = json.load(sys.stdin)
    component = nlp.get_pipe(name)
    answers = []
    began = time.process_time()
    for text, spans in zip(request["texts"], request["spans"], strict=True):
        waiting = dict(enumerate(spans))
        found = {}
        while True:  # entities cannot overlap, so spans that do take another pass
            doc = nlp(text, disable=[name])
            taken, entities = set(), {}
            for number, (start, end) in waiting.items():
                entity = doc.char_span(start, end, "FINDING", alignment_mode="expand")
                if taken.isdisjoint(tokens := range(entity.start, entity.end)):
                    taken.update(tokens)
                    entities[number] = entity
            doc.ents = list(entities.values())
            component(doc)
            by_start = {entity.start: entity for entity in doc.ents}
            for number, entity in entities.items():
                extensions = by_start[entity.start]._
                found[number] = [axis for axis, key in attributes.items() if extensions.get(key)]
                del waiting[number]
            if not waiting:
                break
        answers.append([found[number] for number in range(len(spans))])
    json.dump({"axes": answers, "seconds": time.process_time() - began}, sys.stdout)


if __name__ == "__main__":
    main()
