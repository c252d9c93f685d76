import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.errors import MilviewerError
from tests.data.labelled import labelled


@pytest.fixture
def label(folder_of, saved):
    def read(text, names="1.jpg 2.jpg 3.jpg", **options):
        return labelled(folder_of(*names.split()), saved(text, **options))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "file,label\n1.jpg,a\n2.jpg,b\n3.jpg,a\n",
        "3.jpg,a\r2.jpg,b\r1.jpg,a",
        "1,a\n2,b\n3,a\n",
        "file;label;size, in mm\n1.jpg;a\0;1,5\n2.jpg;b;2,5\n3.jpg;a;3,5\n" + ";;\n" * 20,
        "1.0\ta\n2.0\tb\n3.0\ta\n",
        "1.jpg a\n2.jpg b\n3.jpg a\n",
        "a,1.jpg\nb,2.jpg\na,3.jpg\n",
        "0,1.jpg,a\n1,2.jpg,b\n2,3.jpg,a\n",
        "\ufeffsep=;\nClass Name ;Image ID\r\n a ;1\r\n;\r\nb;2\r\na;3\r\n;\r\n",
        "Leaves, May,\n\nAufnahme,Befund,\n1.JPG,a,\n2.JPG,b,\n3.JPG,a,\n",
        "Aufnahme,Befund\n1,a\n2,b\n3,a\n",
        ",image_id,Befund\n2,1,a\n3,2,b\n1,3,a\n",
        "id,filename,label,notes\n3,1.jpg,a,\n1,2.jpg,b,blurred\n2,3.jpg,a\n",
        "path,label\n./1.jpg,a\nimages/2.jpg,b\nimages\\3.jpg,a\n",
        "path,label\nC:\\Me\\1.jpg,a\nC:\\Me\\2.jpg,b\nC:\\Me\\3.jpg,a\n",
        "image,a,b\n1,1,0\n2,0,1\n3,1.0,0\n",
        "file,label\n1.jpg,a\n2.jpg,b\nfile,label\n3.jpg,a\n1.jpg,a\n2.jpg,\n",
        '"file", "label"\n"1.jpg", "a"\n"2.jpg", "b"\n"3.jpg", "a"\n',
        "path,label,confidence,a,b\n1.jpg,a,.9,.9,.1\n2.jpg,b,.9,.1,.9\n3.jpg,a,.9,.9,.1\n",
    ],
)
def test_tables_as_people_keep_them_give_the_same_labels(label, text):
    dataset = label(text)
    assert (dataset.labels, dataset.groups, dataset.skipped) == (("a", "b", "a"), None, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_spreadsheet_encodings_and_macos_accents_match(label, encoding):
    text = "file;label\ncafé.jpg;größe, süß\nb.jpg;thé\n"
    dataset = label(text, "b.jpg cafe\u0301.jpg", encoding=encoding)
    assert dataset.labels == ("thé", "größe, süß")


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("shift_jis", ("松", "西", "白")),
        ("shift_jis", ("きず", "よごれ", "正常")),
        ("big5", ("陽性", "陰性", "陽性")),
        ("cp949", ("정상", "불량", "정상")),
        ("gbk", ("正常", "病害", "锈病")),
        ("cp1251", ("здоровый", "ржавчина", "пятна")),
        ("cp1252", ("10 µM", "1 µM", "0 µM")),
        ("cp1252", ("sano", "daño", "blåbær")),
        ("cp1252", ("abîmé", "naïve", "þorn")),
    ],
)
def test_windows_code_pages_are_decoded_and_named(label, encoding, labels):
    rows = "".join(f"images/{number}.jpg,{cell}\n" for number, cell in enumerate(labels, 1))
    dataset = label(f"file,label\n{rows}", encoding=encoding)
    assert dataset.labels == labels
    assert "save it as CSV UTF-8" in dataset.notes[0]


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf1.jpg,\x8f\n2.jpg,\x90\n", b"\xff\xfe1\0,\0a"])
def test_bytes_that_cannot_be_decoded_get_a_message(folder_of, tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(MilviewerError, match="Save it as CSV UTF-8"):
        labelled(folder_of("1.jpg", "2.jpg"), tmp_path / "labels.csv")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["NA", "None", "nan"], ("NA", "None", "nan")),
        (["007", "7", ""], ("007", "7", None)),
        (["1", "1.0", "2.0"], ("1", "1", "2")),
        (["1.0", "1.5", "1.50"], ("1.0", "1.5", "1.50")),
        (["1", "1.0", "x"], ("1", "1", "x")),
        (["é", "e\u0301", "label"], ("é", "é", "label")),
        (["#N/A", "a\u200b", "a"], (None, "a", "a")),
        (["train", "train", "test"], ("train", "train", "test")),
        (["Aa", "aa", "'=1+1"], ("Aa", "aa", "=1+1")),
    ],
)
@pytest.mark.parametrize("header", ["file,label\n", ""])
def test_labels_stay_text(label, cells, labels, header):
    rows = "".join(f"{number}.jpg,{cell}\n" for number, cell in enumerate(cells, 1))
    assert label(header + rows).labels == labels


def test_labels_that_differ_only_in_case_are_pointed_out(label):
    assert "“Rust” and “rust”" in " ".join(label("1.jpg,rust\n2.jpg,Rust\n").notes)


@pytest.mark.parametrize("header", ["file,label,Patient ID\n", "Aufnahme,Befund,Gruppe\n", ""])
def test_a_third_column_gives_groups(label, header):
    assert label(f"{header}1.jpg,a,\n2.jpg,b,p1\n3.jpg,a,\n").groups == (None, "p1", None)


def test_a_label_that_is_also_a_heading_stays_a_label(label):
    assert label("1,photo\n2,plant\n3,photo\n").labels == ("photo", "plant", "photo")


def test_a_column_that_is_not_used_is_named(label):
    dataset = label("photo,tree,condition\n1.jpg,t1,a\n2.jpg,t2,b\n")
    assert dataset.labels == ("a", "b", None)
    assert "not used: “tree”" in " ".join(dataset.notes)


def test_a_column_of_train_and_test_gives_splits(label):
    dataset = label("1.jpg,a,train\n2.jpg,b,Test\n3.jpg,a,valid\n")
    assert (dataset.splits, dataset.groups) == (("train", "test", "val"), None)


@pytest.mark.parametrize("suffix", [".jpg", ""])
def test_rows_with_no_file_are_listed_and_shift_nothing(label, suffix):
    dataset = label(f"9{suffix},c\n1{suffix},a\n,b\n3{suffix},b\n")
    assert dataset.labels == ("a", None, "b")
    assert [skipped.path for skipped in dataset.skipped] == [f"9{suffix}", "row 3 of table.csv"]


def test_a_row_never_labels_a_namesake_in_another_folder(label):
    dataset = label("cats/1.jpg,a\nx.jpg,b\n2.jpg,c\n", "a/2.jpg b/2.jpg b/x.jpg dogs/1.jpg")
    assert dataset.labels == (None, None, "b", None)
    assert ["several" in skipped.reason for skipped in dataset.skipped] == [False, True]


@pytest.mark.parametrize("own", ["1.jpg", "images/1.jpg", "/old/place/images/1.jpg"])
def test_rows_for_a_sibling_folder_do_not_label_this_one(label, own):
    dataset = label(f"{own},a\n/old/place/other/1.jpg,b\n/old/place/other/2.jpg,b\n")
    assert dataset.labels == ("a", None, None)


def test_the_closest_spelling_wins(label):
    dataset = label("7,a\n007,b\nsub/7.jpg,c\n8,d\n", "007.jpg 7.jpg 08.jpg sub/7.jpg")
    assert dataset.labels == ("b", "a", "d", "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\n1.jpg,a\n2.jpg,a\n1,b\n", "row 4, column 2.*“b” here, but “a” in row 2"),
        ("file,label\n1.jpg,a\n2.jpg,leaf, spotted\n", "row 3.*beyond column 2"),
        ('1.jpg,a\n2.jpg,"b\n3.jpg,a\n', "row 2.*quotation mark"),
        ("file,colour,shape\n1.jpg,red,round\n", "any of “colour” and “shape”"),
        ("file,label,Label\n1.jpg,a,b\n", "both called"),
        ("file,group\n1.jpg,p1\n", "no labels"),
        ("file,label\nx.jpg,a\n", "has “x.jpg”, and the data have “1.jpg”"),
        ("file,label\n", "only a header"),
        ("", "is empty"),
        ("PK\x03\x04 cut short", "not a workbook"),
    ],
)
def test_an_unclear_table_gets_a_message(label, text, message):
    with pytest.raises(MilviewerError, match=message):
        label(text)


def test_an_excel_workbook_is_read_from_its_first_sheet_in_sight(folder_of, tmp_path):
    rows = "".join(
        f'<row r="{n}"><c r="A{n}"><v>{n - 1}</v></c><c r="B{n}"><v>{n % 2}</v></c></row>'
        for n in (2, 3)
    )
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="{{1}}" Type="{kind}/{{0}}" Target="{{1}}"/>'
    links = link.format("worksheet", "a.xml") + link.format("worksheet", "old.xml")
    sheet = "<worksheet><sheetData>{}</sheetData></worksheet>"
    with zipfile.ZipFile(tmp_path / "labels.xlsx", "w") as book:
        main = link.format("officeDocument", "xl/workbook.xml")
        book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
        sheets = '<sheets><sheet name="old" sheetId="2" state="hidden" r:id="old.xml"/>'
        sheets += '<sheet name="a" sheetId="1" r:id="a.xml"/></sheets>'
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}">{sheets}</workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        book.writestr("xl/a.xml", sheet.format(rows))
        book.writestr("xl/old.xml", sheet.format(rows.replace("<v>0</v>", "<v>7</v>")))
    assert labelled(folder_of("1.jpg", "2.jpg"), tmp_path / "labels.xlsx").labels == ("0", "1")


PIECES = ["1.jpg", "2", "file", "label", "group", "train", "a", "0", "1", "", " ", '"', "\\", "é"]


@given(
    rows=st.lists(st.lists(st.sampled_from(PIECES), max_size=4), max_size=5),
    mark=st.sampled_from(",;\t "),
)
def test_any_table_gives_labels_or_one_line(tmp_path_factory, rows, mark):
    root = tmp_path_factory.getbasetemp() / "any labels"
    root.mkdir(exist_ok=True)
    for name in ("1.jpg", "2.jpg"):
        (root / name).touch()
    (root / "t.csv").write_text("\n".join(map(mark.join, rows)), encoding="utf-8")
    try:
        outcome = len(labelled(root, root / "t.csv").labels) == 2
    except MilviewerError as error:
        outcome = len(str(error).splitlines()) == 1
    assert outcome
