"""HotSpot's side of the search: its flags, its logs and its crash reports."""
