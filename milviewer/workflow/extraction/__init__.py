"""From a dataset's files to its bags: the first stage of a pipeline."""
