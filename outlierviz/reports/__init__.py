"""What there is to say of each kind of result. Start at `base.Report`."""
