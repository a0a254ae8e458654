"""Which languages and sentences to label. Nothing here reads or writes a file."""

from budgetxfer.selection import strategies as strategies  # fills the table of strategies
