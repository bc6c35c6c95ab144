"""The Batch tab, and the parts that the Sweep tab and the experiments share with it."""
