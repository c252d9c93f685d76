from hypothesis import given
from hypothesis import strategies as st

from milviewer import Progress
from milviewer.gui.pages.classify.browsing import Answer, Order, Query, State, arrange
from milviewer.workflow.inference.classifying import Classification

FOLDERS = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map(lambda p: "/" + "/".join(p))
RESULTS = st.tuples(FOLDERS, st.sampled_from(["ash", "Unreadable", None]), st.booleans())


@given(st.lists(RESULTS, max_size=12), st.sampled_from(Order))
def test_each_count_is_what_its_filter_shows_and_folders_keep_apart(results, order):
    answers = []
    for n, (folder, label, odd) in enumerate(results):
        problem = None if label else "the file is empty"
        one = Classification(f"{folder}/{n}", label=label, unfamiliar=odd, problem=problem)
        answers.append(Answer(one, None, 0, n, folder))
    everything = arrange(answers, Query(order), None, Progress())
    assert sorted(everything.shown) == list(range(len(answers)))
    assert len(set(everything.folders.values())) == len({folder for folder, *_ in results})
    for only in ("ash", "Unreadable", *State):
        shown = arrange(answers, Query(order, only), None, Progress()).shown
        assert len(shown) == everything.counts[only]
