"""``python -m milviewer``."""

import sys

from milviewer.cli.main import main

sys.exit(main())
