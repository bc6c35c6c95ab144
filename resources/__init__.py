"""Files that ship with the program: demo faces, lessons, models and the icon."""
