"""The window: one state, background work, thin views."""
