"""What each kind of phantom stands for, and what it teaches."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Region: TypeAlias = Literal["head", "chest", "abdomen", "breast"]
Lesion: TypeAlias = Literal["normal", "smooth", "spiculated"]


@dataclass(frozen=True)
class Condition:
    diagnosis: str
    histories: tuple[str, ...]
    findings: str
    discussion: str
    ages: tuple[int, int] = (25, 75)
    #: Blank for either.
    sex: str = ""
    #: Listed findings, by the keys that annotations name.
    present: dict[str, str] = field(default_factory=dict)
    absent: tuple[str, ...] = ()
    further: tuple[str, ...] = ()
    differential: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    difficulty: str = ""


CONDITIONS: dict[tuple[Region, Lesion], Condition] = {
    ("head", "normal"): Condition(
        "normal brain",
        ("Headaches for three months.", "A single faint.", "Intermittent dizziness."),
        "Symmetrical ventricles and sulci. No mass, midline shift or abnormal enhancement.",
        "Compare the two sides, then check the midline. The venous sinuses and the choroid "
        "plexus enhance normally: do not mistake them for lesions.",
        absent=("Mass", "Midline shift"),
    ),
    ("head", "smooth"): Condition(
        "meningioma",
        ("Slowly worsening headaches.", "A first seizure.", "Imaged after a minor fall."),
        "A well-defined, evenly enhancing mass with a broad base on the dura and a dural tail.",
        "First decide whether a mass lies inside or outside the brain. A broad dural base and "
        "even enhancement place it outside, where meningioma is the commonest tumour. A dural "
        "tail supports the diagnosis but is not specific.",
        (40, 80),
        present={"lesion": "Evenly enhancing mass"},
        differential=("brain metastasis",),
    ),
    ("head", "spiculated"): Condition(
        "glioblastoma",
        ("Three weeks of confusion.", "A first seizure.", "Progressive weakness of one arm."),
        "An irregular mass in the white matter, with a thick enhancing rim, a necrotic centre "
        "and surrounding oedema.",
        "A thick, irregular ring around necrosis suggests a high-grade glioma. Metastasis and "
        "abscess also enhance in a ring; an abscess has a thinner, smoother wall and its centre "
        "restricts diffusion.",
        (50, 82),
        present={"lesion": "Irregular mass"},
        differential=("brain metastasis", "brain abscess"),
    ),
    ("chest", "normal"): Condition(
        "normal chest",
        ("Cough for two weeks.", "Assessment before surgery.", "Chest pain on one side."),
        "Clear lungs, a heart of normal size and sharp costophrenic angles.",
        "Before calling a radiograph normal, look again where lesions hide: at the apices and "
        "the hila, behind the heart and below the diaphragm.",
    ),
    ("chest", "smooth"): Condition(
        "pulmonary hamartoma",
        ("Assessment before surgery.", "Cough for two weeks. Has never smoked."),
        "A solitary, round, sharply outlined opacity. The rest of the lung is clear.",
        "A smooth margin favours a benign lesion but does not prove it: metastases are often "
        "smooth too. Look for earlier images. Fat or popcorn calcification on CT points to a "
        "hamartoma.",
        (40, 70),
        present={"lesion": "Sharply outlined opacity"},
        differential=("lung metastasis",),
    ),
    ("chest", "spiculated"): Condition(
        "lung adenocarcinoma",
        ("Cough and weight loss.", "Haemoptysis in a smoker.", "Cough for two months."),
        "A solitary mass with a spiculated margin in the upper part of the lung.",
        "Spiculation, an upper-lobe site, size, age and smoking each raise the chance of "
        "cancer. Check the hila and the pleura; contrast-enhanced CT is the next step.",
        (52, 84),
        present={"lesion": "Spiculated margin"},
    ),
    ("abdomen", "normal"): Condition(
        "normal abdomen",
        ("Vague upper abdominal pain.", "Imaged after a road accident.", "Nausea and bloating."),
        "The liver and spleen enhance evenly. Normal pancreas and kidneys. No free fluid.",
        "Follow one organ at a time. Portal and hepatic veins are bright in this phase and "
        "branch, which tells them from lesions.",
        absent=("Free fluid",),
    ),
    ("abdomen", "smooth"): Condition(
        "liver cyst",
        ("Vague upper abdominal pain.", "A lesion was seen on ultrasound."),
        "A round, sharply outlined liver lesion of water density, with no wall or enhancement.",
        "A simple cyst is uniform, has no visible wall and does not enhance. Septa, nodules or "
        "a thick wall call for another diagnosis.",
        (40, 80),
        present={"lesion": "Liver lesion of water density"},
        absent=("Enhancement",),
    ),
    ("abdomen", "spiculated"): Condition(
        "cholangiocarcinoma",
        ("Weight loss and upper abdominal pain.", "Abnormal liver function tests."),
        "An irregular, uneven liver mass of low density, with enhancement at its rim.",
        "This fibrous tumour enhances at its rim first and fills in on delayed images. Look "
        "for dilated ducts beyond it and retraction of the capsule. Metastasis is the main "
        "alternative.",
        (52, 84),
        present={"lesion": "Liver mass of low density"},
        differential=("liver metastasis",),
    ),
    ("breast", "normal"): Condition(
        "normal breast",
        ("Routine screening.", "Breast pain, with no lump."),
        "Scattered fibroglandular tissue. No mass, distortion or suspicious calcification.",
        "Check the position first: the pectoral muscle should reach the level of the nipple. "
        "Then search the fat behind the gland, where any density deserves a second look.",
        (45, 72),
        sex="F",
        absent=("Mass", "Distortion"),
    ),
    ("breast", "smooth"): Condition(
        "fibroadenoma",
        ("A mobile, painless lump.", "Routine screening."),
        "An oval, circumscribed mass with no distortion of the tissue around it.",
        "A circumscribed oval mass is usually benign. A mammogram cannot tell a fibroadenoma "
        "from a cyst; ultrasound can. Rapid growth suggests a phyllodes tumour.",
        (35, 55),
        sex="F",
        present={"lesion": "Circumscribed mass"},
        absent=("Distortion",),
        differential=("breast cyst", "phyllodes tumour"),
    ),
    ("breast", "spiculated"): Condition(
        "invasive ductal carcinoma",
        ("A hard, fixed lump.", "Routine screening.", "New dimpling of the skin."),
        "A dense, irregular mass with a spiculated margin and fine calcifications.",
        "A spiculated mass needs a biopsy. Radial scar, fat necrosis and a surgical scar can "
        "look the same, so ask about earlier surgery and injury.",
        (48, 82),
        sex="F",
        present={"lesion": "Irregular mass"},
        differential=("radial scar",),
    ),
}
