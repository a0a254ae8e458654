"""Text, tables and addresses, as people write and save them."""
