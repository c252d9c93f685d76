"""How long things take, how much memory they need, and whether the window stalls."""
