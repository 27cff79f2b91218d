"""Public collections, laid out as their publishers do. The rows and pictures are made up."""

import pytest

from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.transfer.reading.manifest import UnclearColumns
from tests.retrieval.transfer.reading.support import contents, disc, surveyed, workbook
from tests.support.collections import picture
from tests.support.dicom import dicom

pytestmark = pytest.mark.django_db

NORMAL = {"diagnosis": "normal", "tumour": False}


def images(*names):
    """A table is read without opening its images."""
    return dict.fromkeys(names, b"")


def lines(*rows):
    return "\n".join(rows)


def notes(listing):
    return {note.place: note.cause for note in listing.skipped}


def both_ways(files):
    """The page sends back the columns that it showed, and must get the same."""
    listing = surveyed(files)
    mapping = {heading.text: heading.column for heading in listing.headings}
    assert contents(surveyed(files, mapping)) == contents(listing)
    return contents(listing)


def test_labels_and_boxes_in_two_tables_with_bare_names():
    files = images("images_001/images/01_0.png", "images_002/images/02_0.png") | {
        "Data_Entry.csv": lines(
            "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Age,Patient Gender,"
            "View Position,OriginalImage[Width,Height],OriginalImagePixelSpacing[x,y],",
            "01_0.png,Effusion|Pleural_Thickening|Mass,0,1,058Y,M,PA,2682,2749,0.143,0.143,",
            "02_0.png,No Finding,0,2,414,F,AP,2500,2048,0.168,0.168,",
        ),
        "BBox_List.csv": lines(
            "Image Index,Finding Label,Bbox [x,y,w,h],,,", "01_0.png,Mass,10.5,20,30,40,,,"
        ),
    }
    first = {"diagnosis": "Effusion", "further_diagnoses": ("Pleural Thickening", "Mass")}
    box = [regions.box(10.5, 20, 30, 40)]
    assert both_ways(files) == [
        (
            {"patient": "1", "age": 58, "sex": "M", **first},
            [{"file": "images_001/images/01_0.png", "view": "PA", "outline": box}],
        ),
        (
            {"patient": "2", "sex": "F", **NORMAL},
            [{"file": "images_002/images/02_0.png", "view": "AP"}],
        ),
    ]
    assert "“Patient Age” must be" in notes(surveyed(files))["Data_Entry.csv"]


def test_a_row_and_a_mask_for_each_lesion_in_tables_for_training_and_testing():
    header = "patient_id,left or right breast,pathology,image file path,ROI mask file path"
    files = images("A/1/0.dcm", "A_1/1/0.dcm", "A_2/1/0.dcm", "B/1/0.dcm", "B_1/1/0.dcm") | {
        "mass_train.csv": lines(
            header,
            'P_1,LEFT,BENIGN,A/1/0.dcm,"A_1/1/0.dcm\n"',
            "P_1,LEFT,MALIGNANT,A/1/0.dcm,A_2/1/0.dcm",
        ),
        "mass_test.csv": lines(header, "P_2,RIGHT,BENIGN_WITHOUT_CALLBACK,B/1/0.dcm,B_1/1/0.dcm"),
    }
    found = [(v["pathology"], row["side"], row["mask"]) for v, (row,) in both_ways(files)]
    assert found == [
        ("benign", "right", ("B_1/1/0.dcm",)),
        ("malignant", "left", ("A_1/1/0.dcm", "A_2/1/0.dcm")),
    ]
    assert surveyed(files).skipped == []


@pytest.mark.parametrize(
    "layout", ["set/{name}/01-01-2000-study/1.0-series/1-{n}.dcm", "jpeg/{uid}/1-20{n}.jpg"]
)
def test_files_that_were_renamed_on_download(layout):
    film = {"name": "Mass-Training_P_1_LEFT_CC", "uid": "1.2.826.0.1.3680043.8.498.1"}
    lesion = {"name": "Mass-Training_P_1_LEFT_CC_1", "uid": "1.2.826.0.1.3680043.8.498.2"}
    image, crop = layout.format(**film, n=1), layout.format(**lesion, n=1)
    mask = layout.format(**lesion, n=2)
    row = ",".join("{name}/1.2/{uid}/000000.dcm".format(**each) for each in (film, lesion))
    table = {"csv/mass.csv": lines("image file path,ROI mask file path", row)}
    found = both_ways({image: b"", crop: picture(), mask: disc()} | table)
    assert found == [({}, [{"file": image, "mask": (mask,)}])]


def test_images_named_after_their_patients():
    files = images("train_images/a-1.dcm", "train_images/b-2.dcm") | {
        "labels.csv": lines(
            "patientId,x,y,width,height,Target", "a-1,,,,,0", "b-2,1,2,3,4,1", "b-2,5,6,7,8,1"
        ),
        "sample_submission.csv": "patientId,PredictionString\nc-3,0.5 0 0 100 100",
    }
    boxes = [regions.box(1, 2, 3, 4), regions.box(5, 6, 7, 8)]
    assert both_ways(files) == [
        ({}, [{"file": "train_images/a-1.dcm"}]),
        ({}, [{"file": "train_images/b-2.dcm", "outline": boxes}]),
    ]
    assert "not read" in notes(surveyed(files))["sample_submission.csv"]


def test_several_readers_and_a_table_in_a_folder_of_its_own():
    table = lines(
        "image_id,class_name,class_id,rad_id,x_min,y_min,x_max,y_max",
        "a1,No finding,14,R1,,,,",
        "b2,No finding,14,R1,0,0,1,1",
        "a1,No finding,14,R2,,,,",
        "b2,Cardiomegaly,3,R2,10,20,40,60",
        "b2,Nodule/Mass,8,R3,1,2,4,6",
        "b2,Cardiomegaly,3,R3,10,20,40,60",
    )
    files = images("x/train/a1.dicom", "x/train/b2.dicom") | {"x/annotations/train.csv": table}
    boxes = [regions.box(10, 20, 30, 40), regions.box(1, 2, 3, 4)]
    assert both_ways(files) == [
        (NORMAL, [{"file": "train/a1.dicom"}]),
        (
            {"diagnosis": "Cardiomegaly", "further_diagnoses": ("Nodule/Mass",)},
            [{"file": "train/b2.dicom", "outline": boxes}],
        ),
    ]


def test_labels_written_as_a_list_beside_the_size_of_the_image():
    table = lines(
        "study_id,image_id,height,width,finding_categories,xmin,ymin,xmax,ymax",
        "s,a1,3518,2800,\"['Mass', 'Skin Thickening']\",1,2,4,6",
        "s,b2,3518,2800,['No Finding'],,,,",
    )
    found = both_ways(images("images/s/a1.dicom", "images/s/b2.dicom") | {"findings.csv": table})
    assert [(values, row.get("outline")) for values, (row,) in found] == [
        (
            {"diagnosis": "Mass", "further_diagnoses": ("Skin Thickening",)},
            [regions.box(1, 2, 3, 4)],
        ),
        (NORMAL, None),
    ]


def test_a_column_for_each_finding_and_paths_that_start_above():
    header = "Path,Sex,Frontal/Lateral,No Finding,Cardiomegaly,Edema,Lung Lesion,Support Devices"
    files = images("train/patient01/s1/v.jpg", "valid/patient02/s1/v.jpg") | {
        "train.csv": lines(header, "Set-v1/train/patient01/s1/v.jpg,Male,Frontal,1.0,,0.0,,1.0"),
        "valid.csv": lines(header, "Set-v1/valid/patient02/s1/v.jpg,Unknown,Frontal,,1,-1.0,1,"),
    }
    assert [values for values, _ in both_ways(files)] == [
        {
            "patient": "patient01",
            "sex": "M",
            "findings_present": ("Support Devices",),
            "findings_absent": ("Edema",),
            **NORMAL,
        },
        {
            "patient": "patient02",
            "diagnosis": "Cardiomegaly",
            "further_diagnoses": ("Lung Lesion",),
        },
    ]


def test_only_a_diagnosis_heads_a_yes_or_no_column_that_is_read():
    table = lines("image_id,hand,fracture,PA,frontal", "1.jpg,1,1,1,1", "2.jpg,0,0,1,1")
    files = images("images/x/1.jpg", "images/y/2.jpg") | {
        "dataset.csv": table,
        "Utilities/Split/train.csv": "image_id\n1.jpg",
    }
    assert [values for values, _ in both_ways(files)] == [
        {"diagnosis": "fracture"},
        {"findings_absent": ("fracture",)},
    ]


def test_serial_numbers_and_placeholders():
    files = images("DICOMs/22678622_61b_MG_R_CC.dcm", "XML/22678622.xml") | {
        "table.csv": "Patient ID;Patient age;View;File Name\nremoved;removed;CC;22678622",
        "table.xls": b"\xd0\xcf\x11\xe0",
    }
    assert both_ways(files) == [({}, [{"file": "DICOMs/22678622_61b_MG_R_CC.dcm", "view": "CC"}])]
    assert ".xls format" in notes(surveyed(files))["table.xls"]


@pytest.mark.parametrize(
    ("patients", "expected"),
    [
        (["Anonymized", "REDACTED", "xxxx", "***", "[removed]"], [None] * 5),
        (["000000", "000000", "7"], [None, None, "7"]),
        (["0", "0", "1"], ["0", "0", "1"]),
    ],
)
def test_a_placeholder_links_nobody(patients, expected):
    table = lines("file,patient", *(f"{n}.png,{each}" for n, each in enumerate(patients)))
    assert [v.get("patient") for v, _ in contents(surveyed({"cases.csv": table}))] == expected


def test_classes_in_a_table_and_masks_in_a_folder():
    files = images("images/A_0.png", "images/A_1.png") | {
        "masks/A_0.png": disc(),
        "INFO.csv": "Image;Label\nA_0.png;Malignant\nA_1.png;Normal",
    }
    assert both_ways(files) == [
        (
            {"tumour": True, "pathology": "malignant"},
            [{"file": "images/A_0.png", "mask": ("masks/A_0.png",)}],
        ),
        (NORMAL, [{"file": "images/A_1.png"}]),
    ]


def test_a_table_without_labels_leaves_them_to_known_folders():
    table = {"meta.xlsx": workbook([["image_id", "Patient Age"], ["a1", 40], ["b2", 50]])}
    known = both_ways(images("glioma/a1.png", "meningioma/b2.png") | table)
    assert [values["diagnosis"] for values, _ in known] == ["glioma", "meningioma"]
    unknown = both_ways(images("Ganapathy/a1.png", "Petraitis/b2.png") | table)
    assert [values for values, _ in unknown] == [{"age": 40}, {"age": 50}]


@pytest.mark.parametrize(
    ("headings", "numbers"),
    [
        ("x,y,w,h", "10,20,30,40"),
        ("Left,Top,Width,Height", "10,20,30,40"),
        ("width,height,xmin,ymin,xmax,ymax", "512,512,10,20,40,60"),
        ("width,height,bbox_x,bbox_y,bbox_width,bbox_height", "512,512,10,20,30,40"),
        ("x1,y1,x2,y2", "10,20,40,60"),
        ("x0,y0,x1,y1", "10,20,40,60"),
        ("x_center,y_center,width,height", "25,40,30,40"),
        ("box", '"[10, 20, 30, 40]"'),
        ("x,y,w,h", '"10,0",20,30,40'),
    ],
)
def test_the_spellings_of_a_box(headings, numbers):
    found = both_ways({"cases.csv": f"file,{headings}\na.png,{numbers}"})
    assert found == [({}, [{"file": "a.png", "outline": [regions.box(10, 20, 30, 40)]}])]


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [("1,2,3,", "lacks one"), ("5,5,-3,3", "no width"), (".5,.5,.1,.1", "corner or its centre")],
)
def test_a_box_in_doubt_is_named_and_not_drawn(numbers, cause):
    listing = surveyed({"cases.csv": f"file,x,y,w,h\na.png,{numbers}"})
    assert contents(listing) == [({}, [{"file": "a.png"}])]
    assert cause in notes(listing)["cases.csv"]


def test_rows_of_one_image_must_agree_on_its_patient():
    listing = surveyed({"cases.csv": "file,age,x,y,w,h\na.png,40,1,2,3,4\na.png,50,5,6,7,8"})
    assert [(each.line, each.cause[:5]) for each in listing.problems] == [(3, "“age”")]


def test_unlisted_images_are_named():
    files = images("a.png", "b.png", "b.jpg", "c.png", "more/e", "LICENSE", "notes.md")
    listing = surveyed(files | {"cases.csv": "file\na\nb\nd.png"})
    assert [next(iter(case.rows)) for case in listing.cases] == ["a.png", "b", "d.png"]
    assert list(notes(listing)) == ["c.png", "more/e"]


def test_an_unlisted_file_is_named_without_its_patient():
    files = {"a.png": b"", "QUIXOTE/IM1": dicom(PatientName="Quixote^Alonso")}
    assert list(notes(surveyed(files | {"cases.csv": "file\na.png"}))) == ["…/IM1"]


def test_a_name_is_never_matched_with_another_folders_file():
    files = images("brain/2.png", "breast/1.png", "x/3.png", "y/3.png")
    listing = surveyed(files | {"cases.csv": "file\nbrain/1.png\n3.png"})
    assert [next(iter(case.rows)) for case in listing.cases] == ["brain/1.png", "3.png"]


@pytest.mark.parametrize("table", ["Aufnahme,Befund\na1,x\nb2,y", "a1.png,x\nb2.png,y"])
def test_a_table_that_names_the_images_is_asked_about(table):
    with pytest.raises(UnclearColumns, match="headed “file”"):
        surveyed(images("a1.png", "b2.png") | {"labels.csv": table})


def test_two_versions_of_a_table_are_not_joined():
    table = "Image Index,Finding Labels\na.png,Mass"
    with pytest.raises(Refusal, match=r"Both new\.csv and old\.csv"):
        surveyed(images("a.png") | {"old.csv": table, "new.csv": table})


@pytest.mark.parametrize("saved", ["cases.csv", "list.csv"])
@pytest.mark.parametrize("sheet", ["cases.ods", "cases.xls"])
def test_the_sheet_that_a_manifest_was_saved_from_is_passed_over(sheet, saved):
    files = images("a.png") | {sheet: b"PK\x03\x04"}
    listing = surveyed(files | {saved: "file\na.png"})
    assert contents(listing) == [({}, [{"file": "a.png"}])] and sheet in notes(listing)
    with pytest.raises(Refusal, match="xlsx"):
        surveyed(files)
