"""The shipped profile on each kind of text. In `[term|axes]`, no axes means affirmed."""

import pytest

from tests.indexer.context.marked import tagged

KINDS = {
    "hedges": [
        "The [opacity|] may represent [aspiration|unc].",
        "Cannot exclude a small [abscess|unc].",
        "Basal [atelectasis|unc] versus [scarring|unc].",
        "Imp: ?[cholecystitis|unc]",
        "Probable [cellulitis|unc] of the shin.",
        "[Cardiomegaly|], consistent with [heart failure|].",
    ],
    "rule out": [
        "Admitted to rule out [meningitis|unc].",
        "[Torsion|neg] was ruled out.",
        "[Osteomyelitis|unc] has not been ruled out.",
    ],
    "screening tests": [
        "Screening [colonoscopy|] for colon cancer.",
        "Screening [CT|] for lung cancer showed a [nodule|].",
        "Screening low-dose chest [CT|] for lung cancer.",
        "Underwent screening [echocardiogram|] for cardiomyopathy.",
        "Due for a screening [colonoscopy|hyp] for [colon cancer|hyp].",
        "Recommend screening [colonoscopy|hyp] for [colon cancer|hyp].",
        "PLAN:\nScreening [CT|hyp] for [lung cancer|hyp].",
        "Screening for [colon cancer|hyp] with [colonoscopy|].",
    ],
    "remarks about the past": [
        "On [warfarin|] ([DVT|hist] in 2018).",
        "[Cough|] for two weeks ([pneumonia|hist] in 2019).",
        "8 mm lung [nodule|] (first seen in 2019).",
        "Took [warfarin|hist] for six weeks (DVT in 2018).",
        "EF [25%|], which was [55%|hist] in 2020.",
        "EF [55%|] ([30%|hist] in 2019), mild [regurgitation|].",
        "EF [55-60%|] (was [30-35%|hist] in 2019).",
        "Weight [82 kg|] ([95 kg|hist] 3 years ago).",
        "PSA [0.1|], was [6.4|hist] in 2015.",
        "EF [30%|hist] (in 2019).",
        "EF [30%|hist] (2 years ago).",
        "[Infarct|hist] (2 stents in 2009).",
    ],
    "risks between semicolons": [
        "He was told of the possibility of [infection|hyp]; [numbness|hyp] of the lip; [fracture|hyp] of the jaw.",
        "Risks of the operation are [hemorrhage|hyp]; [sepsis|hyp]; anastomotic [leak|hyp]; [ileus|hyp].",
        "Possible complications include [hematoma|hyp]; [seroma|hyp]; wound [dehiscence|hyp]; [numbness|hyp].",
        "I explained the risk of [bleeding|hyp]; of [infection|hyp]; of injury to the spleen; and of [recurrence|hyp].",
        "Risks include [bleeding|hyp]; [infection|hyp]; he has [diabetes|].",
        "High risk for [falls|hyp]; [dementia|]; [hypertension|].",
        "Discussed the risk of [stroke|hyp]; [hypertension|] is controlled; [gout|] stable.",
    ],
    "false cues": [
        "No change in the [aneurysm|].",
        "Gram negative [sepsis|] was treated.",
        "She has not only [gout|] but also [psoriasis|].",
        "Temperature 38.4°C with [rigors|].",
        "He has had [vertigo|] for a week.",
        "He had an [embolism|end] last month and has recovered fully.",
        "No cause for the [jaundice|] was seen.",
    ],
    "cues after the term": [
        "The [ileus|end] has resolved.",
        "The [ileus|] has not resolved.",
        "[Lyme serology|neg] was negative.",
    ],
    "long findings and lists": [
        "No sudden [drop|neg] in oxygen level.",
        "No wrist joint [effusion|neg].",
        "The heart is not significantly [enlarged|neg].",
        "No [cellulitis|neg] for four years.",
        "No acute, impacted hip [fracture|neg] is seen.",
        "He denies headache, tinnitus, cough, reflux, bloating, cramps, itching, thirst, tremor or [insomnia|neg].",
    ],
    "but": [
        "No [fever|neg] but [cough|] and [wheeze|].",
        "Denies [nausea|neg], but has [heartburn|].",
        "No complaints except [constipation|].",
    ],
    "contractions and shorthand": [
        "She hasn't had any [palpitations|neg].",
        "Abdomen soft w/o [guarding|neg].",
        "Nil [haemoptysis|neg].",
        "[Troponin|neg] -ve.",
        "(-) [fever|neg], (+) [cough|]",
    ],
    "affixes": [
        "Nonangulated [fracture|].",
        "He is a non[smoker|neg].",
        "She is [pain|neg]-free today.",
        "She is [pain-free|] today.",
    ],
    "forms": [
        "[Asthma|neg]: No\n[Eczema|]: Yes",
        "☐ [Diabetes|neg]\n☒ [Glaucoma|]",
        "[x] [Angina|]\n[ ] [Epilepsy|neg]",
    ],
    "capitals and wrapped lines": [
        "NO EVIDENCE OF [HYDRONEPHROSIS|neg]. SMALL [CYST|].",
        "There is no mass, collection or\n[adenopathy|neg]. Mild [steatosis|].",
    ],
    "precautions and risks": [
        "Return if you develop [fever|hyp] or [vomiting|hyp].",
        "Risks include [bleeding|hyp] and [stroke|hyp].",
        "Call if:\n- [swelling|hyp]\n- [numbness|hyp]",
        "She returned with [vomiting|].",
    ],
    "relatives": [
        "Her brother has [epilepsy|oth].",
        "Her brother says she has had a [seizure|].",
        "His wife noticed the [jaundice|].",
        "His mother has [lupus|oth] and he has [eczema|].",
    ],
    "history": [
        "She has a history of [pancreatitis|hist].",
        "She has a three-day history of [diarrhea|].",
        "No history of [stroke|neg,hist].",
        "He had a [splenectomy|hist] in 2003.",
    ],
    "sections": [
        "FAMILY HISTORY:\n[Diabetes|oth,hist].\n\nASSESSMENT:\n[Gout|].",
        "PMH: [asthma|hist], [gout|hist]\nPlan: treat the [cellulitis|]",
        "PAST MEDICAL HISTORY: [Asthma|hist]. She presents with [syncope|].",
        "INDICATION: Evaluate for [pneumonia|unc].\nFINDINGS: Left [effusion|].",
        "FAMILY HISTORY:\n\nEXAMINATION:\n[Ascites|].",
    ],
    "a cue inside the phrase": [
        "She has [migraine without aura|].",
        "She has migraine without [aura|neg].",
        "Biopsy shows [non-small cell carcinoma|].",
        "Biopsy shows non-[small cell carcinoma|neg].",
        "No evidence of [non-small cell carcinoma|neg].",
        "His status is [do not resuscitate|].",
    ],
}


@pytest.mark.parametrize("marked", [case for cases in KINDS.values() for case in cases])
def test_kind_of_text(marked):
    found, expected = tagged(marked)
    assert found == expected
