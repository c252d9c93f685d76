import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.errors import MilviewerError
from milviewer.data.tables.bags.reading import is_bag_table, read_bag_table, read_bags
from milviewer.data.tables.text_files import MAX_TABLE_BYTES
from tests.data.tables.three_bags import ARFF, assert_the_bags


@pytest.mark.parametrize(
    "text",
    [
        "bag,label,f1,f2\n1,1,0.5,-2\n1,1,3,4\n2,0,5,6\n3,1,7,8\n",
        "bag,label,f1,f2\nb10,1,7,8\nb1,1,0.5,-2\nb2,0,5,6\nb1,1,3,4\n",
        "1,1,0.5,-2\n1,1,3,4\n0,2,5,6\n1,3,7,8",
        "1,1,0.5,-2\n1,1,3,4\n2,0,5,6\n3,1,7,8",
        "1;1;0,5;-2\r1;1;3;4\r0;2;5;6\r1;3;7;8\r",
        "1.0e+00 1.0e+00 5e-1 -2\n1.0 1.0  3 4\n0.0 2.0 5 6\n1.0 3.0 7 8\n",
        "\ufeffMy bags;;;\r\n;;;\r\nBag ID;Class;a;b\r\n1;1;0,5;−2\r\n"
        "1;1;3;4\r\n\r\n2;0;5;6\r\n3;1;7;8\r\n;;;",
        'Exported,2020\nbag,label,a,b,\n1,1,"0,5",-2,\n1,1,3,4,\n2,0,5,6,\n3,1,7,8,\n',
        "a\tb\ty\tbag\n0.5\t-2\t1\t1\n3\t4\t1.0\t1.0\n5\t6\t0\t2\n7\t8\t1\t3\n",
        "bag,label,0,1\n1,1,0.5,-2\n1,1,3,4\nbag,label,0,1\n2,0,5,6\n3,1,7,8\n",
        "Tüte,label,a,b\nt1,1,0.5,-2\nt1,1,3,4\nt2,0,5,6\nt3,1,7,8",
        "Sample,,Measured,\nbag,label,400,410\n1,1,0.5,-2\n1,1,3,4\n2,0,5,6\n3,1,7,8\n",
        "Sorte,Tüte,a,b\n1,1,0.5,-2\n1,1,3,4\n0,2,5,6\n1,3,7,8",
        "Sorte,bag,a,b,label\nx,1,0.5,-2,1\nx,1,3,4,1\nx,2,5,6,0\nx,3,7,8,1",
        ",bag,instance_label,label,a,b,note\n0,1,0,1,.5,-2,x\n1,1,1,1,3,4,\n2,2,0,0,5,6,\n3,3,1,1,7,8,",
        "bag,slide,outcome,x,y\n1,1,1,0.5,-2\n1,2,1,3,4\n2,3,0,5,6\n3,4,1,7,8\n",
        "slide,label,x,y\n1,1,0.5,-2\n1,1,3,4\n2,0,5,6\n3,1,7,8\n",
        "patient,slide,label,x,y\n1,1,1,0.5,-2\n1,1,1,3,4\n2,2,0,5,6\n1,3,1,7,8\n",
    ],
)
def test_tables_as_people_save_them_give_the_same_bags(saved, text):
    assert_the_bags(saved(text))


def test_labels_may_be_absent_or_under_another_heading(saved):
    assert_the_bags(saved("bag,a,b\n1,0.5,-2\n1,3,4\n2,5,6\n3,7,8\n"), [None] * 3)
    assert_the_bags(
        saved("bag,kind,a,b\n1,NA,0.5,-2\n1,NA,3,4\n2,x,5,6\n3,y,7,8\n"), ["NA", "x", "y"]
    )


def test_a_first_row_of_data_is_never_taken_for_a_header(saved):
    assert read_bags(saved("0,1,2,3\n1,2,3,4\n"))[0][0].tolist() == [[2, 3]]
    assert read_bags(saved("bag,1,2\nshoe,2,3\nbag,3,4\n"))[1].tolist() == ["bag", "shoe", "bag"]
    assert len(read_bags(saved("0,1,2,3,4,5\n1,7,1,1,1,1\n"))[0]) == 1


@pytest.mark.parametrize("cell", ["1,234.5", "1.234,5", "1 234,5", "1'234.5", "1234,5"])
def test_thousands_separators_are_read_where_they_are_plain(saved, cell):
    assert read_bags(saved(f"bag;label;a\n1;x;{cell}\n1;x;2\n"))[0][0].tolist() == [[1234.5], [2]]


@pytest.mark.parametrize("cells", [("2,089", "1,234.5"), ("2.089", "1.234,5")])
def test_one_plain_number_settles_the_thousands_of_the_rest(saved, cells):
    text = "bag;label;a\n" + "".join(f"1;x;{cell}\n" for cell in cells)
    assert read_bags(saved(text))[0][0].tolist() == [[2089], [1234.5]]


def test_a_table_keeps_its_names_and_groups(saved):
    dataset = read_bag_table(saved("bag,label,group,'=a\nq,007,g,1\np,,h,2\n"))
    assert (dataset.names, dataset.labels) == (("p", "q"), (None, "007"))
    assert (dataset.groups, dataset.feature_names) == (("h", "g"), ("=a",))
    assert dataset.take([1]).table[0].tolist() == [[1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bag,label,a,b\n1,x,1,2\n\n1,x,,2\n", r"row 4, column 3 \(“a”\): the cell is empty"),
        ("bag,label,a,b\n1,x,1,2\n1,x,1\n", "row 3, column 4.*empty"),
        ("bag,label,a\n1,x,1\n1,x,\n1,x,2\n", "row 3, column 3.*empty"),
        ("bag,label,a,b\n1,x,big,2\n1,x,1,2\n", "row 2, column 3.*“big” is not a plain number"),
        ("bag,label,a,b\n1,x,5 mm,2\n1,x,6 mm,2\n", "row 2, column 3.*“5 mm”"),
        ("1,1,n/a,2\n1,1,1,2\n", "row 1, column 3: “n/a”"),
        ("x,p,n/a\nx,p,1\n", "row 1, column 3: “n/a”"),
        ("bag,label,a\n1,x,NaN\n", "row 2, column 3.*“NaN”"),
        ("bag,label,a\n1,x,1e300\n", "beyond the limit"),
        ("bag,label,a\n1,x,1\n2,x,1\n1,y,1\n", "row 4, column 2.*“y” here, but “x” in row 2"),
        ("bag,label,a\n1,x,1\n1,,1\n", "row 3, column 2.*empty here"),
        ("bag,label,a\n1,x,1\n,x,1\n", "row 3, column 1.*empty"),
        ("bag,label,a\n1,x,1\n1,x,1,5\n", "row 3.*beyond column 3"),
        ('bag,label,a\n1,x,"1,234"\n1,x,12\n', "row 2, column 3.*thousands"),
        ("bag;label;a\n1;x;1.234\n1;x;1,5\n", "row 3, column 3.*has a comma, but “1.234”"),
        ("bag;label;a\n1;x;1.234.567\n1;x;1.25\n", "row 3, column 3.*separates thousands"),
        ("1,0.5,2\n1,0.7,2\n", "row 1, column 2.*looks like a feature"),
        ("label,f1,f2\n1,5,2\n0,7,2\n", "no column is called “bag”"),
        ("file,label\na.jpg,x\n", "--labels"),
        ("bag,label,a\n", "no rows"),
        ("", "no rows"),
    ],
)
def test_a_fault_is_named_with_its_row_and_column(saved, text, message):
    with pytest.raises(MilviewerError, match=message):
        read_bag_table(saved(text))


def test_a_wide_table_with_decimal_commas_is_read(saved):
    rows = [";".join(["1", str(bag), *["0,123456789"] * 4096]) for bag in range(3)]
    assert np.array_equal(read_bags(saved("\n".join(rows)))[0], np.full((3, 1, 4096), 0.123456789))


def test_a_fault_far_down_a_large_table_is_found(saved):
    rows = [f"{n // 10},x,{n},," for n in range(20_000)]
    assert read_bag_table(saved("\n".join(["bag,label,a,b,c", *rows]))).table.sizes.sum() == 20_000
    with pytest.raises(MilviewerError, match="row 20002, column 4"):
        read_bag_table(saved("\n".join(["bag,label,a,b,c", *rows, "0,x,1,2,"])))


def test_an_oversized_table_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    with pytest.raises(MilviewerError, match="larger than the limit"):
        read_bag_table(tmp_path / "a.csv")


def test_tables_are_known_by_suffix(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    names = ["a.CSV", "a.arff", "a.mat", "a.jpg", "folder.csv"]
    assert [is_bag_table(tmp_path / name) for name in names] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("counter", "label"),
    [
        ("ObjectNumber", "label"),
        ("Number_Object_Number", "label"),
        ("Parent_Nuclei", "Metadata_Treatment"),
        ("Group_Index", "class"),
        ("cell_id", "label"),
    ],
)
def test_columns_that_number_objects_are_no_features(saved, counter, label):
    rows = "1,1,1,0.5,-2\n1,2,1,3,4\n2,1,0,5,6\n3,1,1,7,8\n"
    path = saved(f"ImageNumber,{counter},{label},Area,Intensity\n{rows}")
    assert_the_bags(path)
    assert read_bag_table(path).groups is None
    assert "table_conventions=false" in read_bag_table(path).notes[-1]


def test_an_object_number_can_be_a_feature_and_a_count_of_cells_is_one(saved):
    table = "bag,label,{},area\n1,a,7,0.5\n1,a,7,3\n2,b,9,5\n"
    assert read_bags(saved(table.format("ObjectNumber")), table_conventions=False)[0][0].shape == (
        2,
        2,
    )
    assert read_bag_table(saved(table.format("cell_number"))).feature_names == (
        "cell_number",
        "area",
    )


def test_the_published_tables_load_and_musk_is_the_same_in_every_form(real_data):
    folder = real_data / "bags"
    read = {path.name: read_bags(path) for path in folder.rglob("*.*")}
    assert all(len(bags) == len(labels) > 90 for bags, labels in read.values())

    def contents(name):
        bags, labels = read[name]
        positive = np.isin(labels.astype(str), ["1", "positive"])
        return sorted(zip(positive, map(len, bags), (bag.sum() for bag in bags), strict=True))

    assert contents("musk1.csv") == contents("musk1.arff") == contents("musk1-no-header.csv")
    assert [c[:2] for c in contents("musk1norm_matlab.mat")] == [
        c[:2] for c in contents("musk1.csv")
    ]


@given(
    values=st.lists(st.lists(st.floats(-1e9, 1e9), min_size=3, max_size=3), min_size=2, max_size=8),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "|."]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    top=st.sampled_from(
        [[], [["bag", "label", "a", "b", "c"]], [["Title"], [], ["bag", "label", "a", "b", "c"]]]
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_numbers_survive_any_dialect(tmp_path_factory, values, dialect, quoting, top, encoding):
    text = io.StringIO()
    rows = [
        [n, "x", *(repr(v).replace(".", dialect[1]) for v in row)] for n, row in enumerate(values)
    ]
    csv.writer(text, delimiter=dialect[0], quoting=quoting).writerows(top + rows)
    path = tmp_path_factory.getbasetemp() / "any dialect.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    assert np.concatenate(read_bags(path)[0]).tolist() == values


@pytest.mark.parametrize(
    ("name", "text"), [("a.arff", ARFF), ("a.csv", "bag,label,a,b\n1,x,1.5,2\n1,x,3,4\n2,y,5,6\n")]
)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, 300), st.integers(0, 9), st.text(",;\"'\n\r\t\\%{}?.1e-é\0 ", max_size=3)
        ),
        max_size=4,
    )
)
def test_any_edit_gives_sound_bags_or_one_line(tmp_path_factory, name, text, edits):
    for position, length, inserted in edits:
        position %= len(text) + 1
        text = text[:position] + inserted + text[position + length :]
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(text.encode())
    try:
        bags, labels = read_bags(path)
    except MilviewerError as error:
        outcome = len(str(error).splitlines()) == 1
    else:
        outcome = len(bags) == len(labels) and all(b.size and np.isfinite(b).all() for b in bags)
    assert outcome


@pytest.mark.parametrize("last", ["Total,,9,12", ",Average:,3,4"])
def test_a_row_of_totals_is_no_bag(tmp_path, last):
    (path := tmp_path / "bags.csv").write_text(
        f"bag,label,f1,f2\nsum,x,1,2\nb,y,3,4\nb,y,5,6\n{last}\n"
    )
    assert sorted(read_bag_table(path).names) == ["b", "sum"]
