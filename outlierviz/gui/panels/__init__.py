"""The kinds of panel, each drawn once in Qt. `Board` lays out any rows of them."""
