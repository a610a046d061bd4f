"""Changing order where there is no room to pass, by a small joint search that one robot leads."""
