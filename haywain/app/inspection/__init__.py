"""Inspects sources and harvested records. Nothing here changes output/."""
