"""The endings of milviewer's own files."""

MODEL_SUFFIX = ".milmodel"
PROJECT_SUFFIX = ".milproject"
