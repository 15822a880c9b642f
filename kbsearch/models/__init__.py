"""The values that go into kbsearch and come out of it."""
