import numpy as np

from milviewer.learning.inspection.overview import ObjectiveCurves


def test_the_curve_nearest_to_a_click_is_found_between_its_points():
    descents = ObjectiveCurves.of([np.array([8.0, 4, 4]), np.array([5.0, 4, 3, 1, 1]), np.zeros(3)])
    reach = np.array([0.1, 0.05])
    assert descents.curve(0).tolist() == [1, 0.5, 0.5]
    assert descents.nearest(np.array([0.5, 0.76]), reach) == 0
    assert descents.nearest(np.array([2.5, 0.4]), reach) == 1
    assert descents.nearest(np.array([1.5, 1.0]), reach) == 2
    assert descents.nearest(np.array([3.5, 0.9]), reach) is None
