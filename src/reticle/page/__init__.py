"""Pure rules about pages, shared by everything that drives one."""
