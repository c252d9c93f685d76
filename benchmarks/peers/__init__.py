"""The tools that milviewer is compared with. Each script runs in an environment of its own."""
