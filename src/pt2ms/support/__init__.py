"""What goes into `ms_compat.py`, and where that file goes."""
