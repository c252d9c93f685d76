import pytest

from milviewer.core.errors import MilviewerError
from milviewer.data.tables.bags.reading import read_bag_table
from tests.data.tables.three_bags import ARFF, BAGS, assert_the_bags


def test_relational_and_flat_arff_are_read(saved):
    assert_the_bags(saved(ARFF, "a.arff"))
    assert read_bag_table(saved(ARFF, "a.arff")).feature_names == ("first one", "f2")
    attributes = "".join(f"@attribute {name} numeric\n" for name in ("bag", "a", "b", "class"))
    flat = f"{attributes}@data\n1,0.5,-2,1\n2,5,6,0\n1,3,4,1\n3,7,8,?\n"
    assert_the_bags(saved(flat, "a.arff"), ["1", "0", None])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (",", "\t"),
        (",1,{2}", ",1 {2}"),
        ("', 0 % another", "' 0\t{0.5} % another"),
        ('"7,8"', '"7,8,{3}"'),
    ],
)
def test_arff_takes_white_space_and_weights(saved, old, new):
    header, data = ARFF.split("@data")
    assert_the_bags(saved(f"{header}@data{data.replace(old, new)}", "a.arff"))


@pytest.mark.parametrize(
    ("attributes", "row"),
    [
        ("bag numeric|class numeric|a real|b real", "{bag},{label},{0},{1}"),
        ("bag string|a real|active {0,1}|b real", "{bag},{0},{label},{1}"),
        ("class {0,1}|bag_id numeric|a real|b real", "{label},{bag},{0},{1}"),
    ],
)
def test_the_class_of_flat_arff_need_not_be_last(saved, attributes, row):
    lines = [*(f"@attribute {one}" for one in attributes.split("|")), "@data"]
    for bag, (instances, label) in enumerate(zip(BAGS, "101", strict=True), 1):
        lines += [row.format(*instance, bag=bag, label=label) for instance in instances]
    assert_the_bags(saved("\n".join(lines), "a.arff"))


def test_the_class_of_relational_arff_need_not_be_last(saved):
    header = ARFF.split("@data")[0].replace("@attribute class {0,1}\n", "")
    header = header.replace("@attribute bag", "@attribute class {0,1}\n@attribute bag")
    rows = '1,1,"0.5,-2\\n3,4"\n2,0,"5,6"\n3,1,"7,8"'
    assert_the_bags(saved(f"{header}@data\n{rows}", "a.arff"))


def test_an_arff_class_of_any_name_may_stand_before_the_bags_id(saved):
    header = "@attribute activity {0,1}\n@attribute bag_id {a,b}\n@attribute x relational"
    text = f"{header}\n@attribute f numeric\n@end x\n@data\n1,a,'1'\n0,b,'2'"
    dataset = read_bag_table(saved(text, "a.arff"))
    assert (dataset.names, dataset.labels) == (("a", "b"), ("1", "0"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7,8", "7,?", r"row 12, column 3 \(“f2”\)"),
        ("7,8", "7", "row 12.*1 values where the header declares 2"),
        ('8",1,{2}', "8", "row 12.*not closed"),
        ('3,"7', '1,"7', "also in row 10"),
        ("@data", "", "no @data"),
        ("@attribute id string", "", "does not declare bags"),
    ],
)
def test_a_fault_in_arff_is_named(saved, old, new, message):
    with pytest.raises(MilviewerError, match=message):
        read_bag_table(saved(ARFF.replace(old, new), "a.arff"))
