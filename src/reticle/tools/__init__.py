"""The agent tools. `table.py` lists them, and `toolbox.py` runs them."""
