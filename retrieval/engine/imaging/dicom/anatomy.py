"""The body part that a header names, and the archive's type for it."""

from pydicom import Dataset

from retrieval.engine.imaging.dicom import tags

# The defined terms of PS3.16 annex L, and the words of descriptions.
_NAMES = {
    "head": "head brain skull cerebral cranial cranium pituitary sella cerebellum",
    "face": """face facial orbit orbits paranasal sinuses jaw mandible maxilla tmj iac iam mastoid
        mastoids petrous tongue ear eye nose mouth zygoma""",
    "neck": "neck headneck thyroid larynx pharynx nasopharynx parotid submandibular",
    "spine": """spine cspine tspine lspine sspine ctspine tlspine lsspine wholespine lumbar
        lumbosacral thoracolumbar sacrum coccyx scoliosis""",
    "chest": "chest thorax lung lungs cxr mediastinum rib ribs sternum bronchus trachea ctpa",
    "heart": "heart cardiac coronary coronaryartery echocardiogram echocardiography myocardial",
    "breast": "breast breasts",
    "abdomen": """abdomen abdo abd abdominal abdomenpelvis liver kidney kidneys pancreas spleen
        gallbladder adrenal adrenals stomach duodenum ileum jejunum colon bowel appendix
        mrcp kub""",
    "pelvis": "pelvis pelvic prostate bladder uterus ovary cervix rectum scrotum testis vagina",
    "limb": """extremity limb shoulder clavicle scapula acjoint humerus arm upperarm elbow forearm
        radius ulna radiusulna wrist scaphoid hand finger thumb hip hips femur thigh
        knee knees patella leg lowerleg calf tibia fibula tibiafibula ankle calcaneus foot toe
        humeral sijoint""",
    "vessels": """aorta carotid carotids artery arteries vein veins runoff
        abdominalaorta thoracicaorta""",
}
_PARTS = {name: part for part, names in _NAMES.items() for name in names.split()}
# Where two parts are named, the one that is meant, as in "neck and cervical spine".
_MEANT = {
    frozenset(parts): parts[0]
    for parts in [
        ("abdomen", "pelvis"),
        ("head", "face"),
        ("neck", "head"),
        ("neck", "face"),
        ("limb", "pelvis"),
        ("spine", "neck"),
        ("heart", "chest"),
    ]
}
# These have a head or a neck of their own.
_HEADS = {"radial", "radius", "femoral", "femur", "humeral", "humerus", "fibula", "pancreas"}
_CASE_TYPES = {
    "head": "cerebral",
    "face": "head and neck",
    "neck": "head and neck",
    "spine": "spine",
    "chest": "thoracic",
    "heart": "cardiac",
    "abdomen": "abdominal",
    "pelvis": "pelvis",
    "limb": "musculoskeletal",
    "vessels": "vascular",
}


def body_part(dataset: Dataset) -> str:
    """Trust the coded elements first, and give nothing where several parts are named."""
    anatomy = tags.functional_group(dataset, 0, "FrameAnatomySequence")
    regions = tags.items(anatomy, "AnatomicRegionSequence")
    sources = [
        tags.words(dataset, "BodyPartExamined"),
        *(tags.words(region, "CodeMeaning") for region in regions),
        *(
            tags.words(dataset, k)
            for k in ("SeriesDescription", "StudyDescription", "ProtocolName")
        ),
    ]
    for words in map(set, sources):
        if words & {"wholebody", "chestabdpelvis", "chestabdomen", "neckchest", "neckchestabdpelv"}:
            return ""
        if words & _HEADS and words & {"head", "neck"}:
            return "abdomen" if "pancreas" in words else "limb"
        if "first" in words:  # how the patient lies
            words.discard("head")
        if parts := {_PARTS[word] for word in words if word in _PARTS}:
            return _one_of(parts)
    return ""


def _one_of(parts: set[str]) -> str:
    if len(parts) > 1:
        parts.discard("vessels")  # "CT head, carotids" is of the head
    return parts.pop() if len(parts) == 1 else _MEANT.get(frozenset(parts), "")


def case_type(modality: str, body_part: str) -> str:
    if modality == "MG":
        return "mammogram"
    if (modality, body_part) == ("US", "breast"):
        return "breast ultrasound"
    return _CASE_TYPES.get(body_part, "")
