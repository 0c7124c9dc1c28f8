"""Snapshots: a repository's text files at one commit, kept on this node's disk to be read, searched and ranked."""
