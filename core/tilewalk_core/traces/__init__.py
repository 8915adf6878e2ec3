"""Every update of an algorithm, from its own source run uncompiled."""
