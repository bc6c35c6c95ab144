"""Checking who is who, as the names say it, against the faces. It starts at `identities_against_faces`."""
