"""The bags that the tests write in every format."""

from milviewer.data.tables.bags.reading import read_bags

BAGS = [[[0.5, -2], [3, 4]], [[5, 6]], [[7, 8]]]
ARFF = """% A comment
@RELATION example
@attribute id string
@attribute bag relational
  @attribute 'first one' numeric
  @attribute f2 real
@end bag
@attribute class {0,1}
@data
1,"0.5,-2\\n3,4",1
'2', '5, 6', 0 % another
3,"7,8",1,{2}
"""


def assert_the_bags(path, labels=(1, 0, 1)):
    bags, found = read_bags(path)
    assert [bag.tolist() for bag in bags] == BAGS
    assert found.tolist() == list(labels)
