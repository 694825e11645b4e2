"""Looking at sources and at what was harvested. Nothing here changes output/."""
