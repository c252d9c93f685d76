"""Drawing regions and evidence on pictures."""
