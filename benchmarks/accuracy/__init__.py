"""How right the answers, the confidence and the evidence are."""
