"""The stages. Each is a plain function from files to files, called alike by every executor.

An output's name is a hash of all that it depends on, so a file that exists is never stale.
"""

WORK_VERSION = 1
"""Part of every name. Raise it when a stage would give another result for the same input."""
