"""Who wins: settings, protocols, the gallery, and the decision. Start at `matcher.Matcher`."""
